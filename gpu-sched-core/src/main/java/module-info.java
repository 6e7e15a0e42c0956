/** The scheduler, its service, policies and the preemption planner. It brings in the gate. */
@SuppressWarnings("module") // The simulator is built after this module.
module io.gpusched.core {
  requires transitive io.gpusched.api;
  requires transitive io.gpusched.gate;
  requires com.google.common;
  requires org.slf4j;

  exports io.gpusched.core;
  exports io.gpusched.core.baseline to
      io.gpusched.simulator;
}
