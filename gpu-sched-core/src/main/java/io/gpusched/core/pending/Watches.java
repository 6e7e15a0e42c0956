package io.gpusched.core.pending;

import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.preemption.Blocker;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * What the buckets wait for besides room on a node: an account, a time or the veto. When that
 * comes, the bucket is woken, and its search registers whatever then stands in the way.
 */
final class Watches {
  /**
   * The buckets that wait for one account to rise, or to fall, and the first level that one awaits.
   */
  private static final class Watch {
    Blocker.Condition condition;
    final Set<Bucket> buckets = new LinkedHashSet<>();

    Watch(Blocker.Condition condition) {
      this.condition = condition;
    }
  }

  private final Timers timers;
  private final Consumer<Bucket> wake;
  private final Map<QueueState, List<Watch>> byQueue = new HashMap<>();
  private final Set<Bucket> vetoed = new LinkedHashSet<>();
  private final Set<Bucket> reclaiming = new LinkedHashSet<>();

  Watches(Timers timers, Consumer<Bucket> wake) {
    this.timers = timers;
    this.wake = wake;
  }

  void add(Bucket bucket, Blocker blocker) {
    for (Blocker.Condition condition : blocker.conditions()) {
      Watch watch = watchFor(condition);
      watch.condition = watch.buckets.isEmpty() ? condition : watch.condition.orEarlier(condition);
      join(bucket, watch.buckets);
    }
    if (blocker.wantsBorrower()) {
      join(bucket, reclaiming);
    }
    if (blocker.wasVetoed()) {
      join(bucket, vetoed);
    }
    if (blocker.until() != null) {
      bucket.timer = bucket.timer == null ? timers.create(() -> fire(bucket)) : bucket.timer;
      bucket.timer.setNoLaterThan(blocker.until());
    }
  }

  void remove(Bucket bucket) {
    bucket.watchedIn.forEach(buckets -> buckets.remove(bucket));
    bucket.watchedIn.clear();
    if (bucket.timer != null) {
      bucket.timer.set(null);
    }
  }

  void usageChanged(QueueState leaf, boolean rising) {
    if (rising && leaf.hasBegunToBorrow()) {
      List.copyOf(reclaiming).forEach(this::fire);
    }
    for (QueueState queue = leaf; queue != null && !byQueue.isEmpty(); queue = queue.parent()) {
      for (Watch watch : byQueue.getOrDefault(queue, List.of())) {
        if (!watch.buckets.isEmpty()
            && watch.condition.rising() == rising
            && watch.condition.isMet()) {
          List.copyOf(watch.buckets).forEach(this::fire);
        }
      }
    }
  }

  /** Wakes the buckets whose victims were vetoed, since the veto sees the work that is stopping. */
  void victimsChanged() {
    List.copyOf(vetoed).forEach(this::fire);
  }

  private void fire(Bucket bucket) {
    remove(bucket);
    wake.accept(bucket);
  }

  private Watch watchFor(Blocker.Condition condition) {
    List<Watch> watches =
        byQueue.computeIfAbsent(condition.account().queue(), absent -> new ArrayList<>());
    for (Watch watch : watches) {
      if (watch.condition.isLike(condition)) {
        return watch;
      }
    }
    Watch watch = new Watch(condition);
    watches.add(watch);
    return watch;
  }

  private static void join(Bucket bucket, Set<Bucket> buckets) {
    if (buckets.add(bucket)) {
      bucket.watchedIn.add(buckets);
    }
  }
}
