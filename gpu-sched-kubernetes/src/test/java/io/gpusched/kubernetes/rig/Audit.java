package io.gpusched.kubernetes.rig;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Follows every change to the pods of a test, and adds up what is booked with arithmetic of its
 * own. It notes each moment at which a node or a card holds more than it has.
 */
final class Audit implements Watcher<Pod> {
  final Map<String, Pod> pods = new ConcurrentHashMap<>();
  final List<String> faults = new CopyOnWriteArrayList<>();

  /** The pods that were deleted or told to stop. */
  final Set<String> ended = ConcurrentHashMap.newKeySet();

  /** Each node's allocatable nvidia.com/gpu. */
  final Map<String, Integer> gpus = new ConcurrentHashMap<>();

  @Override
  public void eventReceived(Action action, Pod pod) {
    String name = pod.getMetadata().getName();
    if (action == Action.DELETED || pod.getMetadata().getDeletionTimestamp() != null) {
      ended.add(name);
    }
    if (action == Action.DELETED) {
      pods.remove(name);
      return;
    }
    Pod before = pods.put(name, pod);
    String node = pod.getSpec().getNodeName();
    if (node != null && before != null && before.getSpec().getNodeName() == null) {
      check(node);
    }
  }

  private void check(String node) {
    int whole = 0;
    Map<String, Integer> memory = new HashMap<>();
    Map<String, Integer> cores = new HashMap<>();
    for (Pod pod : pods.values()) {
      if (!node.equals(pod.getSpec().getNodeName())
          || Set.of("Succeeded", "Failed").contains(pod.getStatus().getPhase())) {
        continue;
      }
      whole +=
          Math.max(
              gpus(pod.getSpec().getInitContainers()).max().orElse(0),
              gpus(pod.getSpec().getContainers()).sum());
      List<List<DevicePlugin.Slice>> containers = DevicePlugin.slices(pod);
      for (List<DevicePlugin.Slice> app :
          containers.subList(
              Math.min(containers.size(), pod.getSpec().getInitContainers().size()),
              containers.size())) {
        app.forEach(slice -> memory.merge(slice.card(), slice.mebibytes(), Integer::sum));
        app.forEach(slice -> cores.merge(slice.card(), slice.cores(), Integer::sum));
      }
    }
    if (whole > gpus.getOrDefault(node, 0)
        || memory.values().stream().anyMatch(used -> used > 16_000)
        || cores.values().stream().anyMatch(used -> used > 100)) {
      faults.add("%s holds %d GPUs, memory %s and cores %s".formatted(node, whole, memory, cores));
    }
  }

  private static IntStream gpus(List<Container> containers) {
    return containers.stream()
        .flatMap(
            container ->
                Stream.ofNullable(container.getResources().getLimits().get("nvidia.com/gpu")))
        .mapToInt(count -> Integer.parseInt(count.getAmount()));
  }

  @Override
  public void onClose(WatcherException cause) {
    faults.add("the audit's watch ended: " + cause);
  }
}
