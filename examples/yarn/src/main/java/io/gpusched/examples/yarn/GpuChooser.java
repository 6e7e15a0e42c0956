package io.gpusched.examples.yarn;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.core.Placers;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.OwnProcesses;
import io.gpusched.placement.Placer;
import io.gpusched.policy.DevicePolicy;
import io.gpusched.request.Request;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Chooses a container's GPUs. The placer keeps them in one link group and on few NUMA nodes.
 *
 * <p>The ResourceManager has promised the container its GPUs by count alone, and a refusal fails
 * it. So a GPU that has a stray process will do, if there are too few others.
 */
final class GpuChooser {
  private final Placer placer;

  GpuChooser(DevicePolicy policy) {
    placer = Placers.builder().devicePolicy(policy).build();
  }

  /** Returns the ids of {@code count} of the free GPUs, or throws if too few of them work. */
  Set<String> choose(DeviceSnapshot host, Set<String> freeIds, int count) {
    for (OwnProcesses tolerated : List.of(OwnProcesses.none(), OwnProcesses.all())) {
      List<GpuUsage> usage =
          host.devices().stream()
              .map(device -> device.gpu(tolerated))
              .map(gpu -> freeIds.contains(gpu.id()) ? GpuUsage.idle(gpu) : GpuUsage.whole(gpu))
              .toList();
      Optional<List<Gpu>> chosen = placer.chooseGpus(usage, Request.gpus(count));
      if (chosen.isPresent()) {
        return chosen.get().stream().map(Gpu::id).collect(toSet());
      }
    }
    throw new IllegalStateException(
        "cannot give %d of the %d free GPUs: %s"
            .formatted(
                count,
                freeIds.size(),
                freeIds.stream().sorted().map(id -> stateOf(id, host)).collect(joining(", "))));
  }

  private static String stateOf(String id, DeviceSnapshot host) {
    String state =
        host.find(id)
            .map(gpu -> gpu.fault().orElse("healthy, compute mode " + gpu.gpu().computeMode()))
            .orElse("gone");
    return id + " (" + state + ")";
  }
}
