package io.gpusched.cli.gate;

import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.core.gate.intercept.InterceptDirectory;
import io.gpusched.core.gate.process.Mark;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuWait;
import io.gpusched.io.BadInputException;
import io.gpusched.io.text.Amounts;
import io.gpusched.io.text.Durations;
import io.gpusched.nvml.Nvml;
import io.gpusched.resource.Quantities;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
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
      "It does not start while higher-priority work is active, is paused with all its children when such work arrives,"
          + " and is resumed afterwards. Signals, standard streams and the exit code pass through."
    },
    showEndOfOptionsDelimiterInUsageHelp = true,
    modelTransformer = RunCommand.OptionsEndAtTheCommand.class)
public final class RunCommand implements Callable<Integer> {
  private static final long LEAST_LIKELY_BYTES = 1 << 20;

  @Option(
      names = "--gpu",
      split = ",",
      paramLabel = "ID",
      description =
          "A UUID or an index; with no driver, any name. Several are taken together, or with --gpus chosen among.")
  private List<String> gpus = new ArrayList<>();

  @Option(
      names = "--gpus",
      paramLabel = "N",
      description = "Wait in line for any N free GPUs, and have them to itself.")
  private @Nullable Integer count;

  @Option(
      names = "--gpu-memory",
      paramLabel = "M",
      description = "With --gpus, the least memory that each must have, such as 40Gi.")
  private @Nullable String leastMemory;

  @Option(names = "--priority", paramLabel = "N", description = "Larger wins. Default: 0.")
  private int priority;

  @Option(
      names = "--share",
      paramLabel = "R",
      description = "The most of the time, up to 1, that it runs while others want the GPU.")
  private double share = 1;

  @Option(
      names = "--hold-off",
      paramLabel = "T",
      description =
          "How long a pause in its GPU work, or for its share, still holds back lower work. Default: 10ms.")
  private String holdOff = "10ms";

  @Option(
      names = "--intercept",
      description =
          "Experimental. Hold back the command's calls to CUDA in place of pausing it. It is then active only while it has GPU work.")
  private boolean intercept;

  @Option(
      names = "--memory-limit",
      paramLabel = "M",
      description = "With --intercept, the most that it may allocate on each GPU, such as 10Gi.")
  private @Nullable String memoryLimit;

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
  public Integer call() throws IOException, InterruptedException {
    checkOptions();
    // By the ids of the GPUs, in the order given.
    Map<String, GpuGate> gates = new LinkedHashMap<>();
    try {
      ClientTerms terms =
          new ClientTerms(
              name != null ? name : programName(),
              priority,
              share,
              holdOff(),
              bytes("--memory-limit", memoryLimit),
              count != null);
      Mark mark = Mark.random();
      List<GateClient> taken;
      Map<String, String> environment = new HashMap<>();
      try (GpuChoice choice = GpuChoice.resolve(gpus, driver)) {
        openGates(
            count == null ? choice : choice.suitable(count, bytes("--gpu-memory", leastMemory)),
            gates);
        taken = count == null ? List.of() : waitForGpus(count, terms, gates, choice.source());
        if (count != null || choice.source() != null) {
          environment.put("CUDA_VISIBLE_DEVICES", String.join(",", gates.keySet()));
        }
      }
      return supervise(terms, mark, gates.values(), taken, environment);
    } catch (IllegalArgumentException e) {
      throw new BadInputException(String.valueOf(e.getMessage()));
    } finally {
      gates.values().forEach(GpuGate::close);
    }
  }

  private int supervise(
      ClientTerms terms,
      Mark mark,
      Collection<GpuGate> gates,
      List<GateClient> taken,
      Map<String, String> environment)
      throws IOException {
    // In an order that every process agrees on, two which need the same exclusive GPUs do not
    // each own one and wait for the other.
    List<GpuGate> inOrder = gates.stream().sorted(Comparator.comparing(GpuGate::gpuId)).toList();
    Supervisor supervisor = new Supervisor(terms, inOrder, taken, () -> {});
    InterceptDirectory intercepted = intercept ? prepareToIntercept(terms) : null;
    if (intercepted != null) {
      environment.putAll(intercepted.environment());
    }
    List<String> ids = inOrder.stream().map(GpuGate::gpuId).toList();
    Successor successor = new Successor(directory.path(), mark, terms, intercepted, ids);
    Job job = new Job(successor, supervisor::wake);
    job.prepare(new Launch(command, environment));
    return supervisor.run(job, successor.enforcement(supervisor));
  }

  private static @Nullable InterceptDirectory prepareToIntercept(ClientTerms terms) {
    try {
      return InterceptDirectory.create(terms.memoryLimit());
    } catch (IOException e) {
      Intercepting.sayFallingBack(String.valueOf(e.getMessage()));
      return null;
    }
  }

  private void checkOptions() {
    if (count == null && (gpus.isEmpty() || leastMemory != null)) {
      throw new BadInputException(
          leastMemory == null
              ? "name the GPUs with --gpu ID, or ask for any with --gpus N"
              : "--gpu-memory goes with --gpus N");
    }
    if (memoryLimit != null && !intercept) {
      throw new BadInputException(
          "--memory-limit goes with --intercept, without which nothing could enforce it");
    }
    if (count != null && count < 1) {
      throw new BadInputException("--gpus must be at least 1, but is " + count);
    }
  }

  private Duration holdOff() {
    Duration time = Durations.parse(holdOff);
    if (!time.isZero() && Amounts.isNumber(holdOff.strip())) {
      throw new BadInputException("--hold-off " + holdOff + " needs a unit, as in 2ms");
    }
    return time;
  }

  /** Returns 0 for an option that was not given. */
  private static long bytes(String option, @Nullable String quantity) {
    long bytes = quantity == null ? 0 : Quantities.parse(quantity);
    if (quantity != null && bytes < LEAST_LIKELY_BYTES) {
      throw new BadInputException(
          option + " " + quantity + " is too little to be meant. Give a unit, as in 40Gi");
    }
    return bytes;
  }

  private void openGates(GpuChoice choice, Map<String, GpuGate> gates) {
    GpuGates.Builder settings = GpuGates.builder();
    if (permitLimit != null && permitLimit == 0) {
      settings.noPermitLimit();
    } else if (permitLimit != null) {
      settings.permitLimit(permitLimit);
    }
    choice.openGates(
        settings,
        directory.path(),
        (id, gate) -> {
          if (gates.values().stream().anyMatch(other -> other.gpuId().equals(gate.gpuId()))) {
            throw new BadInputException("--gpu names GPU " + gate.gpuId() + " twice");
          }
          gates.put(id, gate);
        });
  }

  /** Returns clients at the GPUs that it gets, and closes and removes the other gates. */
  private static List<GateClient> waitForGpus(
      int count, ClientTerms terms, Map<String, GpuGate> gates, @Nullable DeviceSource source)
      throws InterruptedException {
    GpuWait wait =
        GpuGates.anyOf(terms.at(List.copyOf(gates.values())))
            .count(count)
            .onPlaceInLine(
                place ->
                    Messages.say(
                        "waiting for %d free GPU%s, at place %d in line"
                            .formatted(count, count == 1 ? "" : "s", place)));
    if (source != null) {
      wait.chooser(new DeviceChooser(source, gates, count));
    }
    List<GateClient> taken = wait.open();
    Set<String> ids = taken.stream().map(GateClient::gpuId).collect(toSet());
    Map<String, GpuGate> others = Maps.filterValues(gates, gate -> !ids.contains(gate.gpuId()));
    others.values().forEach(GpuGate::close);
    others.clear();
    return taken;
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
