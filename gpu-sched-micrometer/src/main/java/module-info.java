/** Micrometer binders for the scheduler, the service and the gate. */
module io.gpusched.micrometer {
  requires transitive io.gpusched.api;
  requires transitive micrometer.core;

  exports io.gpusched.micrometer;
}
