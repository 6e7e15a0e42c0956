package io.gpusched.cli.devices;

import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.nvml.Nvml;
import java.io.PrintWriter;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code devices} command. */
@Command(
    name = "devices",
    description = "Lists this host's GPUs, their health and their processes.")
public final class DevicesCommand implements Runnable {
  private final Function<Boolean, DeviceSource> opener;

  @Spec private CommandSpec spec = CommandSpec.create();

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Option(names = "--all", description = "Also list the GPUs that CUDA_VISIBLE_DEVICES hides.")
  private boolean all;

  /** Creates the command for the real devices. */
  public DevicesCommand() {
    this(all -> all ? Nvml.openAll() : Nvml.open());
  }

  DevicesCommand(Function<Boolean, DeviceSource> opener) {
    this.opener = opener;
  }

  @Override
  public void run() {
    try (DeviceSource source = opener.apply(all)) {
      DeviceSnapshot host = source.snapshot();
      PrintWriter out = spec.commandLine().getOut();
      out.print(json ? DevicesJson.render(host) : DevicesText.render(host));
      out.flush();
      host.warnings()
          .forEach(
              warning -> spec.commandLine().getErr().println("gpu-sched: warning: " + warning));
    }
  }
}
