package io.gpusched.benchmarks.placement;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.benchmarks.peers.Host;
import io.gpusched.benchmarks.trace.Pod;
import io.gpusched.benchmarks.trace.PodTrace;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Holds a million live allocations, with their workloads and enough nodes for them, in a JVM of its
 * own whose heap is limited to 2 GiB.
 */
final class MillionAllocations {
  private static final int ALLOCATIONS = 1_000_000;
  private static final int CLUSTER_COPIES = 150;

  private MillionAllocations() {}

  /** Returns the MiB of heap in use at the end. */
  static double measure(Optional<Path> openb) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-Xmx2g", "-cp", System.getProperty("java.class.path")));
    command.add(MillionAllocations.class.getName());
    openb.ifPresent(folder -> command.add(folder.toString()));
    Process child =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    String output = new String(child.getInputStream().readAllBytes(), UTF_8);
    if (child.waitFor() != 0) {
      throw new IllegalStateException("a million allocations could not be held in 2 GiB");
    }
    return Double.parseDouble(output.strip()) / (1 << 20);
  }

  /** Runs in the child, and prints the bytes in use. */
  public static void main(String[] args) {
    PodTrace trace = PlacementBenchmark.trace(List.of(args).stream().findFirst().map(Path::of));
    Host host =
        new Host(
            Subject.LEAST_FRAGMENTATION.policy(), trace.first(0).times(CLUSTER_COPIES).machines());
    int placed = 0;
    for (int i = 0; placed < ALLOCATIONS; i++) {
      if (i == 2 * ALLOCATIONS) {
        throw new IllegalStateException("the cluster had room for only " + placed);
      }
      Pod pod = trace.pods().get(i % trace.pods().size()).named("pod-" + i);
      placed += host.offer(pod.toWorkload().build()) == null ? 0 : 1;
    }
    System.gc();
    System.out.println(ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed());
    if (host.scheduler().stats().running() != ALLOCATIONS) {
      throw new IllegalStateException("allocations were lost");
    }
  }
}
