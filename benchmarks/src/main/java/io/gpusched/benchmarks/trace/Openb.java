package io.gpusched.benchmarks.trace;

import io.gpusched.cluster.Node;
import io.gpusched.io.BadInputException;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.resource.Resources;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A folder of Alibaba's openb files: one list of nodes, and a list of pods for each workload. */
public record Openb(Path folder) {
  private static final Pattern POD_LIST = Pattern.compile("openb_pod_list_(.+)\\.csv");

  /** The names of the workloads, {@code default} first. */
  public List<String> workloads() {
    try (Stream<Path> files = Files.list(folder)) {
      List<String> names =
          files
              .map(file -> POD_LIST.matcher(file.getFileName().toString()))
              .filter(Matcher::matches)
              .map(match -> match.group(1))
              .sorted(
                  Comparator.comparing((String name) -> !name.equals("default"))
                      .thenComparing(name -> name))
              .toList();
      if (names.isEmpty()) {
        throw new BadInputException(folder + ": holds no file named openb_pod_list_*.csv");
      }
      return names;
    } catch (IOException e) {
      throw new BadInputException(folder + ": is not a folder that can be read");
    }
  }

  /** Reads the nodes and one workload, as the replay command does. */
  public ClusterTrace read(String workload) {
    return ClusterTrace.of(
        NodeFile.read(folder.resolve("openb_node_list_gpu_node.csv"), System.err::println),
        WorkloadFile.read(
            folder.resolve("openb_pod_list_" + workload + ".csv"),
            QueueTree.automatic(),
            System.err::println));
  }

  /** Reads the nodes and the {@code default} workload, in terms that every peer can take. */
  public PodTrace defaultPods() {
    ClusterTrace trace = read("default");
    return new PodTrace(
        trace.nodes().stream().map(Openb::machine).toList(),
        trace.jobs().stream().map(Openb::pod).toList());
  }

  private static Machine machine(Node node) {
    Resources size = node.resources();
    String model = node.gpus().stream().findFirst().flatMap(gpu -> gpu.model()).orElse("unknown");
    return new Machine(
        node.name(), size.cpuMillis(), size.memoryBytes() >> 20, node.gpus().size(), model);
  }

  private static Pod pod(TraceJob job) {
    Resources size = job.workload().replicas().get(0).resources();
    List<GpuClaim> claims = job.workload().replicas().get(0).claims();
    return new Pod(
        job.workload().id(),
        size.cpuMillis(),
        size.memoryBytes() >> 20,
        claims.isEmpty() ? 0 : claims.get(0).count(),
        claims.isEmpty() ? 0 : claims.get(0).shareMillis());
  }
}
