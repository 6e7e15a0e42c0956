package io.gpusched.core.ledger;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableSortedSet;
import com.google.common.collect.Multimaps;
import com.google.common.collect.Multiset;
import com.google.common.math.LongMath;
import io.gpusched.cluster.Gpu;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** How many devices of each kind the known nodes have. */
public final class Inventory {
  private final Multiset<DeviceKind> counts = HashMultiset.create();
  private final Map<DeviceKind, Gpu> samples = new HashMap<>();
  private final Multiset<LinkGroup> linkGroups = HashMultiset.create();
  private @Nullable List<String> models;
  private @Nullable List<Long> instanceSizes;

  private record LinkGroup(String model, int size) {}

  Inventory() {}

  /** Returns the models, sorted, each in one spelling. Devices that have none count as "". */
  public List<String> models() {
    if (models == null) {
      Stream<String> all = samples.keySet().stream().map(kind -> kind.model().orElse("")).sorted();
      models = ImmutableSortedSet.copyOf(String.CASE_INSENSITIVE_ORDER, all.toList()).asList();
    }
    return models;
  }

  /** Returns the memory sizes that MIG instances come in, ascending. */
  List<Long> instanceSizes() {
    if (instanceSizes == null) {
      instanceSizes =
          samples.keySet().stream()
              .filter(kind -> kind.migProfile().isPresent() || kind.cardShareMillis() < 1000)
              .map(kind -> kind.memoryBytes().orElse(0))
              .distinct()
              .sorted()
              .toList();
    }
    return instanceSizes;
  }

  /** Returns one device of each kind, in no fixed order. */
  public Collection<Gpu> samples() {
    return samples.values();
  }

  long total(ToLongFunction<Gpu> amount) {
    long total = 0;
    for (Map.Entry<DeviceKind, Gpu> kind : samples.entrySet()) {
      long each = amount.applyAsLong(kind.getValue());
      total =
          LongMath.saturatedAdd(
              total, LongMath.saturatedMultiply(each, counts.count(kind.getKey())));
    }
    return total;
  }

  /** Returns whether some node has this many devices of a model in one link group. */
  public boolean links(String model, int devices) {
    return !linkGroups.isEmpty()
        && linkGroups.elementSet().stream()
            .anyMatch(group -> group.size >= devices && group.model.equalsIgnoreCase(model));
  }

  /** Counts a node's link groups, which are no part of its kind, or takes them out. */
  void addLinks(List<Gpu> gpus, int sign) {
    List<Gpu> linked = gpus.stream().filter(gpu -> gpu.linkGroup().isPresent()).toList();
    for (Collection<Gpu> members : Multimaps.index(linked, Gpu::linkGroup).asMap().values()) {
      LinkGroup group = new LinkGroup(members.iterator().next().model().orElse(""), members.size());
      linkGroups.setCount(group, linkGroups.count(group) + sign);
    }
  }

  /** Counts a node's devices if {@code sign} is 1, and takes them out if it is -1. */
  void add(NodeKind node, int sign) {
    int run = node.isUniform() ? node.gpus().size() : 1;
    for (int device = 0; device < node.gpus().size(); device += run) {
      DeviceKind kind = node.device(device);
      if (sign > 0 && counts.add(kind, run) == 0) {
        samples.put(kind, node.gpus().get(device));
        models = null;
        instanceSizes = null;
      } else if (sign < 0 && counts.remove(kind, run) == run) {
        samples.remove(kind);
        models = null;
        instanceSizes = null;
      }
    }
  }
}
