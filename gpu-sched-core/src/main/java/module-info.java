/** The scheduler, its service, policies and the preemption planner. It brings in the gate. */
module io.gpusched.core {
  requires transitive io.gpusched.api;
  requires transitive io.gpusched.gate;
  requires com.google.common;
  requires org.slf4j;

  exports io.gpusched.core;
}
