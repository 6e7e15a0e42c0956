package io.gpusched.cli.replay;

import io.gpusched.cluster.Node;
import io.gpusched.io.BadInputException;
import io.gpusched.io.check.GpuModels;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.io.kubernetes.ObjectFile;
import io.gpusched.io.slurm.SlurmHistory;
import io.gpusched.io.yaml.QueueFile;
import io.gpusched.kubernetes.dump.ClusterDump;
import io.gpusched.kubernetes.dump.Listing;
import io.gpusched.queue.QueueTree;
import io.gpusched.simulator.Traces;
import io.gpusched.simulator.outcome.Mode;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say what to replay. */
final class ScenarioOptions {
  private static final int BUILT_IN_NODES = 15;
  private static final double BUILT_IN_FILL_RATIO = 1.3;

  @Option(names = "--nodes", paramLabel = "FILE", description = "The cluster's nodes, as CSV.")
  private @Nullable Path nodes;

  @Option(names = "--workloads", paramLabel = "FILE", description = "The workloads, as CSV.")
  private @Nullable Path workloads;

  @Option(
      names = "--kubernetes",
      paramLabel = "FILE",
      description =
          "In place of those two, the output of kubectl get nodes,pods -A -o yaml (or json).")
  private @Nullable Path kubernetes;

  @Option(
      names = "--slurm-jobs",
      paramLabel = "FILE",
      description = "In place of --workloads, the output of sacct --parsable2.")
  private @Nullable Path slurmJobs;

  @Option(
      names = "--slurm-nodes",
      paramLabel = "FILE",
      description = "With --slurm-jobs, the output of scontrol show nodes.")
  private @Nullable Path slurmNodes;

  @Option(
      names = "--queues",
      paramLabel = "FILE",
      description = "The queues, as YAML. Without it, queues are made as workloads name them.")
  private @Nullable Path queues;

  @Option(
      names = "--inflate",
      paramLabel = "RATIO",
      description =
          "Shuffle the workloads, then copy or drop some at random until they ask for RATIO times the cluster's GPUs.")
  private @Nullable Double inflate;

  @Option(
      names = "--seed",
      paramLabel = "N",
      defaultValue = "1",
      description = "The seed of --inflate and of the built-in cluster. Default: ${DEFAULT-VALUE}.")
  private long seed;

  boolean isBuiltIn() {
    return nodes == null && workloads == null && kubernetes == null && !isSlurm();
  }

  boolean isSlurm() {
    return slurmJobs != null || slurmNodes != null;
  }

  Optional<Path> queueFile() {
    return Optional.ofNullable(queues);
  }

  List<Path> files() {
    return Stream.of(nodes, workloads, kubernetes, slurmJobs, slurmNodes, queues)
        .filter(Objects::nonNull)
        .toList();
  }

  Scenario load(Mode mode, Consumer<String> warnings) {
    if (inflate != null && !(inflate > 0 && Double.isFinite(inflate))) {
      throw new BadInputException("--inflate must be a number above 0, such as 1.3");
    }
    Optional<QueueTree> tree =
        Optional.ofNullable(queues).map(file -> QueueFile.read(file, warnings));
    Scenario scenario =
        isBuiltIn() ? builtIn(tree) : fromFiles(tree.orElse(QueueTree.automatic()), warnings);
    GpuModels.warnOfUnknown(scenario.trace(), warnings);
    if (inflate != null) {
      return inflated(scenario, inflate);
    }
    // The built-in work of a whole day would bury a fill in refusals.
    return isBuiltIn() && mode == Mode.FILL ? inflated(scenario, BUILT_IN_FILL_RATIO) : scenario;
  }

  private Scenario builtIn(Optional<QueueTree> tree) {
    ClusterTrace trace = Traces.generate(BUILT_IN_NODES, seed);
    List<TraceJob> firstDay =
        trace.jobs().stream().filter(job -> job.submitTime().toDays() == 0).toList();
    try {
      return new Scenario(
          "The built-in cluster",
          ClusterTrace.of(trace.nodes(), tree.orElse(trace.queues()), firstDay),
          Optional.empty());
    } catch (IllegalArgumentException e) {
      throw new BadInputException(
          "%s: the built-in workloads need the leaves %s. For others, give --nodes and --workloads"
              .formatted(
                  queues,
                  trace.queues().asMap().keySet().stream()
                      .filter(trace.queues()::accepts)
                      .toList()));
    }
  }

  private Scenario fromFiles(QueueTree tree, Consumer<String> warnings) {
    if (isSlurm()) {
      return fromSlurm(tree, warnings);
    }
    if (kubernetes == null) {
      return fromCsv(tree, warnings);
    }
    if (nodes != null || workloads != null) {
      throw new BadInputException("--kubernetes takes the place of --nodes and --workloads");
    }
    return fromDump(kubernetes, tree, warnings);
  }

  private Scenario fromSlurm(QueueTree tree, Consumer<String> warnings) {
    if (nodes != null || workloads != null || kubernetes != null) {
      throw new BadInputException(
          "--slurm-jobs and --slurm-nodes take the place of --nodes, --workloads and --kubernetes");
    }
    if (slurmJobs == null || slurmNodes == null) {
      throw new BadInputException(
          "--slurm-jobs and --slurm-nodes go together: the output of sacct --parsable2, and of scontrol show nodes");
    }
    SlurmHistory history = SlurmHistory.read(slurmJobs, slurmNodes, tree, warnings);
    return new Scenario(
        slurmJobs.getFileName() + " on " + slurmNodes.getFileName(),
        history.trace(),
        Optional.empty(),
        history.skippedRows());
  }

  private static Scenario fromDump(Path file, QueueTree tree, Consumer<String> warnings) {
    Listing listing = new Listing();
    ObjectFile.read(file, warnings, listing::add);
    try {
      ClusterDump dump = ClusterDump.of(listing, tree, text -> warnings.accept(file + ": " + text));
      return new Scenario(
          String.valueOf(file.getFileName()), dump.trace(), Optional.of(dump.fitTest()));
    } catch (IllegalArgumentException e) {
      throw new BadInputException(file + ": " + e.getMessage());
    }
  }

  private Scenario fromCsv(QueueTree tree, Consumer<String> warnings) {
    if (nodes == null || workloads == null) {
      throw new BadInputException(
          "--nodes and --workloads go together. Give both, or neither for the built-in cluster");
    }
    List<Node> cluster = NodeFile.read(nodes, warnings);
    List<TraceJob> jobs = WorkloadFile.read(workloads, tree, warnings);
    return new Scenario(
        workloads.getFileName() + " on " + nodes.getFileName(),
        ClusterTrace.of(cluster, tree, jobs),
        Optional.empty());
  }

  private Scenario inflated(Scenario scenario, double ratio) {
    try {
      return new Scenario(
          "%s, inflated to %s times its GPUs with seed %s"
              .formatted(scenario.source(), ratio, seed),
          Traces.inflate(scenario.trace(), ratio, seed),
          scenario.fitTest(),
          scenario.skippedRows());
    } catch (IllegalArgumentException e) {
      throw new BadInputException("--inflate " + ratio + ": " + e.getMessage());
    }
  }
}
