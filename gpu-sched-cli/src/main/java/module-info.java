/** The {@code gpu-sched} command. It exports nothing. */
module io.gpusched.cli {
  requires com.github.mustachejava;
  requires com.google.common;
  requires info.picocli;
  requires io.gpusched.io;
  requires io.gpusched.kubernetes;
  requires io.gpusched.nvml;
  requires io.gpusched.simulator;
  requires jdk.unsupported;
  requires org.slf4j;
  requires tools.jackson.databind;

  opens io.gpusched.cli to
      info.picocli;
  opens io.gpusched.cli.devices to
      info.picocli;
  opens io.gpusched.cli.gate to
      info.picocli;
  opens io.gpusched.cli.kubernetes to
      info.picocli;
  opens io.gpusched.cli.option to
      info.picocli;
  opens io.gpusched.cli.replay to
      info.picocli;
}
