/** The scheduler, policies, preemption planner and priority gate. */
module io.gpusched.core {
  requires transitive io.gpusched.api;
  requires com.google.common;
  requires org.slf4j;

  exports io.gpusched.core;
  exports io.gpusched.core.gate;
}
