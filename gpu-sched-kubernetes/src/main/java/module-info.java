/** The scheduler on a Kubernetes cluster. */
@SuppressWarnings("module") // The command line is built after this module.
module io.gpusched.kubernetes {
  requires transitive io.gpusched.core;
  requires com.google.common;
  requires io.fabric8.kubernetes.client.jdkhttp;
  requires io.gpusched.micrometer;
  requires jdk.httpserver;
  requires kubernetes.client.api;
  requires kubernetes.model.common;
  requires kubernetes.model.coordination;
  requires kubernetes.model.core;
  requires kubernetes.model.policy;
  requires methanol;
  requires micrometer.core;
  requires micrometer.registry.prometheus;
  requires org.slf4j;
  requires tools.jackson.databind;

  exports io.gpusched.kubernetes;
  exports io.gpusched.kubernetes.dump to
      io.gpusched.cli;
}
