package io.gpusched.simulator;

import io.gpusched.request.Request;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** The figures of a run: for all jobs, and for those of each size, queue and user. */
final class Tallies {
  private static final List<String> SIZES = List.of("0", "1", "2-7", ReplayResult.LARGE);

  final ReplayStats total = new ReplayStats();
  final Map<String, ReplayStats> bySize = new TreeMap<>();
  final Map<String, ReplayStats> byQueue = new TreeMap<>();
  final Map<String, ReplayStats> byUser = new TreeMap<>();

  /** Applies a change to each of the figures that a workload counts in. */
  void count(Workload workload, Consumer<ReplayStats> change) {
    change.accept(total);
    change.accept(statsOf(bySize, sizeOf(workload)));
    change.accept(statsOf(byQueue, workload.queue()));
    workload.user().ifPresent(user -> change.accept(statsOf(byUser, user)));
  }

  void finish() {
    total.finish();
    Stream.of(bySize, byQueue, byUser)
        .forEach(group -> group.values().forEach(ReplayStats::finish));
  }

  private static ReplayStats statsOf(Map<String, ReplayStats> group, String key) {
    return group.computeIfAbsent(key, absent -> new ReplayStats());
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
