package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.nullToEmpty;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import io.fabric8.kubernetes.api.model.NodeSpec;
import io.fabric8.kubernetes.api.model.NodeStatus;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.GpuMapping;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Reads nodes. A filter sees only the library's node, so what the rules need besides labels is kept
 * in labels whose keys Kubernetes would refuse.
 */
public final class Nodes {
  static final String NAME = "(name)";
  static final String HAMI = "(hami)";
  private static final String TAINTS = "(taints)";
  private static final String SOFT_TAINTS = "(soft taints)";

  private Nodes() {}

  /**
   * Returns the library's view of a node. GPUs become devices and also stay plain counts under
   * their own names, because the counts are what the kubelet admits a pod by.
   *
   * @throws IllegalArgumentException if an amount or HAMi's registration cannot be read
   */
  public static Node read(io.fabric8.kubernetes.api.model.Node node) {
    ObjectMeta metadata = node.getMetadata();
    NodeSpec spec = requireNonNullElse(node.getSpec(), new NodeSpec());
    Resources allocatable = allocatable(node);
    Node.Builder builder =
        Node.builder(metadata.getName())
            .resources(allocatable)
            .labels(metadata.getLabels())
            .label(NAME, metadata.getName())
            .cordoned(Boolean.TRUE.equals(spec.getUnschedulable()));
    spec.getTaints().stream()
        .collect(
            Collectors.groupingBy(
                taint -> "PreferNoSchedule".equals(taint.getEffect()) ? SOFT_TAINTS : TAINTS,
                Collectors.mapping(
                    taint ->
                        taint.getKey()
                            + "="
                            + nullToEmpty(taint.getValue())
                            + ":"
                            + taint.getEffect(),
                    Collectors.joining(","))))
        .forEach(builder::label);
    List<Gpu> gpus = new ArrayList<>(Hami.devices(metadata, allocatable.get(Hami.GPU)));
    boolean hami = !gpus.isEmpty();
    if (hami) {
      builder.label(HAMI, "");
    }
    for (String name : allocatable.names()) {
      GpuClaim unit = GpuMapping.standard().asMap().get(name);
      if (name.equals(Hami.GPU) ? !hami : NvidiaUnits.isPart(name)) {
        NvidiaUnits.add(gpus, name, allocatable, metadata.getLabels());
      } else if (unit != null && !name.equals(Hami.GPU)) {
        addCounted(gpus, unit, allocatable.get(name), metadata.getLabels());
      }
    }
    return builder.gpus(gpus).build();
  }

  /** Returns whether HAMi's device plugin hands out the node's NVIDIA GPUs. */
  public static boolean runsHami(Node node) {
    return node.labels().containsKey(HAMI);
  }

  /** Returns the taints that keep pods off, each as {@code key=value:effect}. */
  static List<String> taints(Node node) {
    return listed(node, TAINTS);
  }

  static List<String> softTaints(Node node) {
    return listed(node, SOFT_TAINTS);
  }

  private static List<String> listed(Node node, String label) {
    String list = node.labels().get(label);
    return list == null ? List.of() : Splitter.on(',').splitToList(list);
  }

  private static Resources allocatable(io.fabric8.kubernetes.api.model.Node node) {
    NodeStatus status = requireNonNullElse(node.getStatus(), new NodeStatus());
    Resources.Builder resources = Resources.builder();
    (status.getAllocatable().isEmpty() ? status.getCapacity() : status.getAllocatable())
        .forEach((name, amount) -> resources.put(name, amount.toString()));
    return resources.build();
  }

  /** Adds devices for a plugin that tells only how many units it has. */
  private static void addCounted(
      List<Gpu> gpus, GpuClaim unit, long units, Map<String, String> labels) {
    String vendor = unit.vendor().orElseThrow();
    long cards = unit.isWhole() ? units : intelCards(labels, units);
    String model = nullToEmpty(labels.get(vendor + ".com/gpu.product"));
    for (int i = 0; i < cards && gpus.size() < Node.MAX_GPUS; i++) {
      Gpu.Builder gpu = Gpu.builder(vendor + "-" + i, gpus.size()).vendor(vendor);
      if (!model.isBlank()) {
        gpu.model(model);
      }
      if (!unit.isWhole()) {
        gpu.slots((int) Math.min(units / cards, Gpu.MAX_SLOTS));
      }
      gpus.add(gpu.build());
    }
  }

  /** Intel's plugin offers several slots of each card, and may list the cards in a label. */
  private static long intelCards(Map<String, String> labels, long slots) {
    String list = nullToEmpty(labels.get("gpu.intel.com/cards"));
    int cards = Splitter.on('.').omitEmptyStrings().splitToList(list).size();
    return cards > 0 && slots >= cards && slots % cards == 0 ? cards : slots;
  }
}
