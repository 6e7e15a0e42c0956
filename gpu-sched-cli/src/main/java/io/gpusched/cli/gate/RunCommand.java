package io.gpusched.cli.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.io.BadInputException;
import io.gpusched.nvml.Nvml;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.IModelTransformer;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The {@code run} command. */
@Command(
    name = "run",
    description = {
      "Runs a command under a GPU's priority gate.",
      "It does not start while higher-priority work is active, is paused when such work arrives,"
          + " and is resumed afterwards. Signals, standard streams and the exit code pass through."
    },
    showEndOfOptionsDelimiterInUsageHelp = true,
    modelTransformer = RunCommand.OptionsEndAtTheCommand.class)
public final class RunCommand implements Callable<Integer> {
  @Option(
      names = "--gpu",
      required = true,
      split = ",",
      paramLabel = "ID",
      description = "A UUID or an index; with no driver, any name. Several are taken together.")
  private List<String> gpus = new ArrayList<>();

  @Option(names = "--priority", paramLabel = "N", description = "Larger wins. Default: 0.")
  private int priority;

  @Option(
      names = "--share",
      paramLabel = "R",
      description = "The most of the time, up to 1, that it runs while others want the GPU.")
  private double share = 1;

  @Option(
      names = "--permit-limit",
      paramLabel = "N",
      description = "How many may use the GPU at once, or 0 for any number. Default: as last set.")
  private @Nullable Integer permitLimit;

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description = "What `gpu-sched gate` calls it. Default: the program's name.")
  private @Nullable String name;

  @Mixin private DirectoryOption directory = new DirectoryOption();

  @Parameters(
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments.")
  private List<String> command = new ArrayList<>();

  private final DeviceSourceProvider driver;

  /** Creates the command for this host's NVIDIA driver, if it has one. */
  public RunCommand() {
    this(Nvml::open);
  }

  RunCommand(DeviceSourceProvider driver) {
    this.driver = driver;
  }

  @Override
  public Integer call() throws IOException {
    List<GpuGate> gates = new ArrayList<>();
    try {
      GpuChoice choice = GpuChoice.resolve(gpus, driver);
      List<GateClient.Builder> clients = describeClients(choice, gates);
      Launch launch = new Launch(command, choice.environment());
      return new Supervisor(clients, launch, System.err).run();
    } finally {
      gates.forEach(GpuGate::close);
    }
  }

  /** Adds each gate that it opens to {@code gates}. */
  private List<GateClient.Builder> describeClients(GpuChoice choice, List<GpuGate> gates) {
    Path path = directory.path();
    try {
      GpuGates.Builder settings = GpuGates.builder();
      if (permitLimit != null && permitLimit == 0) {
        settings.noPermitLimit();
      } else if (permitLimit != null) {
        settings.permitLimit(permitLimit);
      }
      choice.openGates(settings, path, gates);
      String label = name != null ? name : programName();
      return gates.stream()
          .map(gate -> gate.client(label).priority(priority).computeShare(share))
          .toList();
    } catch (IllegalArgumentException e) {
      throw new BadInputException(String.valueOf(e.getMessage()));
    }
  }

  /** Returns a name that any gate accepts, however long or odd the program's is. */
  private String programName() {
    String program = command.get(0);
    String file = program.substring(program.lastIndexOf('/') + 1).replaceAll("\\p{Cc}", "?");
    return file.isBlank() ? "command" : file.substring(0, Math.min(file.length(), 40));
  }

  /** Leaves the command's own options alone, even with no {@code --} before it. */
  static final class OptionsEndAtTheCommand implements IModelTransformer {
    @Override
    public CommandSpec transform(CommandSpec spec) {
      spec.parser().stopAtPositional(true);
      return spec;
    }
  }
}
