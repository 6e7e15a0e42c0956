package io.gpusched.benchmarks.replay;

import io.gpusched.benchmarks.replay.PlainTrace.Host;
import io.gpusched.benchmarks.replay.PlainTrace.Row;
import io.gpusched.benchmarks.replay.PlainTrace.Team;
import io.gpusched.io.BadInputException;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.io.yaml.QueueFile;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Reads traces of real clusters, each a folder with {@code nodes.csv}, {@code workloads.csv} and
 * the teams' guarantees in {@code pool.yaml}. Only whole GPUs, replicas, times and queues are kept.
 *
 * <p>The manual's figures use SenseTime's Venus (Hu et al., SC 2021) and Microsoft's Philly (Jeon
 * et al., USENIX ATC 2019). Those files are not part of this project.
 */
final class TraceFolders {
  private TraceFolders() {}

  /** Returns the trace of each folder in {@code parent}, by the folder's name. */
  static Map<String, PlainTrace> read(Path parent) {
    Map<String, PlainTrace> traces = new TreeMap<>();
    try (Stream<Path> folders = Files.list(parent)) {
      folders
          .filter(folder -> Files.exists(folder.resolve("workloads.csv")))
          .forEach(folder -> traces.put(folder.getFileName().toString(), readOne(folder)));
    } catch (IOException e) {
      throw new BadInputException(parent + ": is not a folder that can be read");
    }
    if (traces.isEmpty()) {
      throw new BadInputException(parent + ": holds no folder with a workloads.csv");
    }
    return traces;
  }

  private static PlainTrace readOne(Path folder) {
    QueueTree pool = QueueFile.read(folder.resolve("pool.yaml"), System.err::println);
    if (pool.root().children().stream().anyMatch(team -> !team.children().isEmpty())) {
      throw new BadInputException(folder + ": pool.yaml must be a flat list of teams");
    }
    return new PlainTrace(
        NodeFile.read(folder.resolve("nodes.csv"), System.err::println).stream()
            .map(node -> new Host(node.name(), node.gpus().size(), Map.copyOf(node.labels())))
            .toList(),
        pool.root().children().stream()
            .map(team -> new Team(team.name(), team.guaranteed().gpuMillis() / 1000))
            .toList(),
        WorkloadFile.read(folder.resolve("workloads.csv"), pool, System.err::println).stream()
            .map(job -> row(folder, job.workload(), job.submitTime(), job.duration()))
            .toList());
  }

  private static Row row(Path folder, Workload job, Duration submit, Optional<Duration> duration) {
    List<GpuClaim> claims = job.replicas().get(0).claims();
    if (duration.isEmpty() || !claims.stream().allMatch(GpuClaim::isWhole)) {
      throw new BadInputException(
          folder + ": job " + job.id() + " must have a duration, and ask for whole GPUs");
    }
    int gpus = claims.stream().mapToInt(GpuClaim::count).sum();
    return new Row(
        job.id(), job.queue(), submit, duration.get(), job.replicas().size(), gpus, Map.of());
  }
}
