/**
 * A manual clock, fixtures, fake devices, a simulation, an invariant checker and contract tests.
 */
module io.gpusched.testkit {
  requires transitive io.gpusched.core;
  requires transitive io.gpusched.simulator;
  requires com.google.common;
  requires static net.jqwik.api;
  requires static org.junit.jupiter.api;

  exports io.gpusched.testkit;
  exports io.gpusched.testkit.junit;
  exports io.gpusched.testkit.jqwik;

  opens io.gpusched.testkit.junit to
      org.junit.platform.commons;

  uses io.gpusched.device.DeviceSourceProvider;
}
