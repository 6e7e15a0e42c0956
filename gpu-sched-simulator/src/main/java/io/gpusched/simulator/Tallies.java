package io.gpusched.simulator;

import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** One kind of figures: for all jobs, and for those of each size, GPU model, queue and user. */
final class Tallies<T> {
  private static final List<String> SIZES = List.of("0", "1", "2-7", ReplayResult.LARGE);

  final T total;
  final Map<String, T> bySize = new TreeMap<>();
  final Map<String, T> byModel = new TreeMap<>();
  final Map<String, T> byQueue = new TreeMap<>();
  final Map<String, T> byUser = new TreeMap<>();
  private final ModelChoices models;
  private final Supplier<T> empty;

  Tallies(List<Node> nodes, Supplier<T> empty) {
    this.empty = empty;
    models = new ModelChoices(nodes);
    total = empty.get();
  }

  /** Applies a change to each of the figures that a workload counts in. */
  void count(Workload workload, Consumer<T> change) {
    String size = sizeOf(workload);
    change.accept(total);
    change.accept(figuresOf(bySize, size));
    if (!size.equals(SIZES.get(0))) {
      change.accept(figuresOf(byModel, models.of(workload.constraints())));
    }
    change.accept(figuresOf(byQueue, workload.queue()));
    workload.user().ifPresent(user -> change.accept(figuresOf(byUser, user)));
  }

  void forEach(Consumer<T> action) {
    action.accept(total);
    Stream.of(bySize, byModel, byQueue, byUser).forEach(group -> group.values().forEach(action));
  }

  private T figuresOf(Map<String, T> group, String key) {
    return group.computeIfAbsent(key, absent -> empty.get());
  }

  private static String sizeOf(Workload workload) {
    long millis = 0;
    for (ReplicaGroup group : workload.replicaGroups()) {
      Request request = group.request();
      millis += group.count() * Math.max(request.gpuMillis(), request.claims().size());
    }
    return SIZES.get(millis == 0 ? 0 : millis <= 1000 ? 1 : millis < 8000 ? 2 : 3);
  }
}
