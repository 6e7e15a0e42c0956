/** Immutable values, resource math, and the interfaces that users call or implement. */
@SuppressWarnings("module") // These modules are built after this one.
module io.gpusched.api {
  requires transitive org.jspecify;

  exports io.gpusched.cluster;
  exports io.gpusched.device;
  exports io.gpusched.gate;
  exports io.gpusched.placement;
  exports io.gpusched.policy;
  exports io.gpusched.preemption;
  exports io.gpusched.queue;
  exports io.gpusched.request;
  exports io.gpusched.resource;
  exports io.gpusched.scheduler;
  exports io.gpusched.service;
  exports io.gpusched.trace;
  exports io.gpusched.workload;
  exports io.gpusched.collection to
      io.gpusched.core;
  exports io.gpusched.decision to
      io.gpusched.core,
      io.gpusched.io;
  exports io.gpusched.state to
      io.gpusched.core,
      io.gpusched.io,
      tools.jackson.databind;
  exports io.gpusched.quota to
      io.gpusched.io;
  exports io.gpusched.check to
      io.gpusched.cli,
      io.gpusched.core,
      io.gpusched.io,
      io.gpusched.kubernetes,
      io.gpusched.nvml,
      io.gpusched.simulator;
}
