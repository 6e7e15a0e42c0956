package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NonPreemptibleUse;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.preemption.Blocker;
import io.gpusched.core.preemption.Trend;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What blocked waiters wait for besides room on a node: an account, a time or the veto. When that
 * comes, they are woken, and their search registers whatever then stands in the way.
 */
final class Watches {
  /**
   * Those that wait for one thing. If that is an account, the first level that one of them awaits.
   */
  static final class Watch {
    private final Set<Watcher> watchers = new LinkedHashSet<>();
    private Blocker.@Nullable Condition condition;
  }

  private final Timers timers;
  private final Consumer<Watcher> wake;
  private final ListMultimap<Scope, Watch> byScope = ArrayListMultimap.create();
  private final Watch vetoed = new Watch();
  private final Watch reclaiming = new Watch();

  Watches(Timers timers, Consumer<Watcher> wake) {
    this.timers = timers;
    this.wake = wake;
  }

  void add(Watcher watcher, Blocker blocker) {
    for (Blocker.Condition condition : blocker.conditions()) {
      join(watcher, watchFor(condition));
    }
    if (blocker.wantsBorrower()) {
      join(watcher, reclaiming);
    }
    if (blocker.wasVetoed()) {
      join(watcher, vetoed);
    }
    if (blocker.until() != null) {
      watcher.timer = watcher.timer == null ? timers.create(() -> fire(watcher)) : watcher.timer;
      watcher.timer.setNoLaterThan(blocker.until());
    }
  }

  void remove(Watcher watcher) {
    for (Watch watch : watcher.watches) {
      watch.watchers.remove(watcher);
      if (watch.watchers.isEmpty() && watch.condition != null) {
        byScope.remove(watch.condition.account().scope(), watch);
      }
    }
    watcher.watches.clear();
    if (watcher.timer != null) {
      watcher.timer.set(null);
    }
  }

  /** Wakes those that wait for the usage of a workload's accounts to rise, or to fall. */
  void usageChanged(Demand demand, Trend trend) {
    if (trend == Trend.RISES && demand.leaf().hasBegunToBorrow()) {
      fire(reclaiming);
    }
    for (int i = 0; i < demand.scopes().size() && !byScope.isEmpty(); i++) {
      Scope scope = demand.scopes().get(i);
      fireIfMet(scope instanceof NonPreemptibleUse use ? use.root() : scope, trend, scope);
      QueueState parent = scope instanceof QueueState queue ? queue.parent() : null;
      if (trend == Trend.RISES && parent != null && parent.sharesFairly()) {
        fireIfMet(parent, Trend.CHILD_RISES, scope);
      }
    }
  }

  /**
   * Wakes those that wait for the whole cluster to have less in use, since a larger one will do
   * too.
   */
  void capacityChanged(QueueState root) {
    fireIfMet(root, Trend.FALLS, root);
    fireIfMet(root.nonPreemptible(), Trend.FALLS, root);
  }

  /** Wakes those whose victims were vetoed, since the veto sees the work that is stopping. */
  void victimsChanged() {
    fire(vetoed);
  }

  private void fireIfMet(Scope watched, Trend trend, Scope changed) {
    if (byScope.containsKey(watched)) {
      for (Watch watch : List.copyOf(byScope.get(watched))) {
        Blocker.Condition condition = requireNonNull(watch.condition);
        if (condition.trend() == trend && condition.isMetBy(changed)) {
          fire(watch);
        }
      }
    }
  }

  private void fire(Watch watch) {
    if (!watch.watchers.isEmpty()) {
      List.copyOf(watch.watchers).forEach(this::fire);
    }
  }

  private void fire(Watcher watcher) {
    remove(watcher);
    wake.accept(watcher);
  }

  private Watch watchFor(Blocker.Condition condition) {
    List<Watch> watches = byScope.get(condition.account().scope());
    for (Watch watch : watches) {
      if (condition.isLike(requireNonNull(watch.condition))) {
        watch.condition = watch.condition.orEarlier(condition);
        return watch;
      }
    }
    Watch watch = new Watch();
    watch.condition = condition;
    watches.add(watch);
    return watch;
  }

  private static void join(Watcher watcher, Watch watch) {
    if (watch.watchers.add(watcher)) {
      watcher.watches.add(watch);
    }
  }
}
