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
 * What the lanes wait for besides room on a node: an account, a time or the veto. When that comes,
 * the lane is woken, and its search registers whatever then stands in the way.
 */
final class Watches {
  /**
   * The lanes that wait for one account to rise, or to fall, and the first level that one awaits.
   */
  private static final class Watch {
    Blocker.Condition condition;
    final Set<Lane> lanes = new LinkedHashSet<>();

    Watch(Blocker.Condition condition) {
      this.condition = condition;
    }
  }

  private final Timers timers;
  private final Consumer<Lane> wake;
  private final Map<QueueState, List<Watch>> byQueue = new HashMap<>();
  private final Set<Lane> vetoed = new LinkedHashSet<>();
  private final Set<Lane> reclaiming = new LinkedHashSet<>();

  Watches(Timers timers, Consumer<Lane> wake) {
    this.timers = timers;
    this.wake = wake;
  }

  void add(Lane lane, Blocker blocker) {
    for (Blocker.Condition condition : blocker.conditions()) {
      Watch watch = watchFor(condition);
      watch.condition = watch.lanes.isEmpty() ? condition : watch.condition.orEarlier(condition);
      join(lane, watch.lanes);
    }
    if (blocker.wantsBorrower()) {
      join(lane, reclaiming);
    }
    if (blocker.wasVetoed()) {
      join(lane, vetoed);
    }
    if (blocker.until() != null) {
      lane.timer = lane.timer == null ? timers.create(() -> fire(lane)) : lane.timer;
      lane.timer.setNoLaterThan(blocker.until());
    }
  }

  void remove(Lane lane) {
    lane.watchedIn.forEach(lanes -> lanes.remove(lane));
    lane.watchedIn.clear();
    if (lane.timer != null) {
      lane.timer.set(null);
    }
  }

  void usageChanged(QueueState leaf, boolean rising) {
    if (rising && leaf.hasBegunToBorrow()) {
      List.copyOf(reclaiming).forEach(this::fire);
    }
    for (QueueState queue = leaf; queue != null && !byQueue.isEmpty(); queue = queue.parent()) {
      for (Watch watch : byQueue.getOrDefault(queue, List.of())) {
        if (!watch.lanes.isEmpty()
            && watch.condition.rising() == rising
            && watch.condition.isMet()) {
          List.copyOf(watch.lanes).forEach(this::fire);
        }
      }
    }
  }

  /** Wakes the lanes whose victims were vetoed, since the veto sees the work that is stopping. */
  void victimsChanged() {
    List.copyOf(vetoed).forEach(this::fire);
  }

  private void fire(Lane lane) {
    remove(lane);
    wake.accept(lane);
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

  private static void join(Lane lane, Set<Lane> lanes) {
    if (lanes.add(lane)) {
      lane.watchedIn.add(lanes);
    }
  }
}
