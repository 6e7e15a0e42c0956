package io.gpusched.core.pending;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Longs;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Event;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.Tally;
import io.gpusched.core.ledger.UserState;
import io.gpusched.state.Past;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The recent usage of each queue, and of each user in a leaf, by which they are served.
 *
 * <p>Recent usage is the mean over time, with the past counting half as much for each half-life. It
 * is read for a moment a little ahead, as if present usage went on until then, so work counts from
 * the instant that it starts. That moment moves in steps, since each step reorders every queue.
 */
public final class FairShare {
  private static final int STEPS_IN_A_HALF_LIFE = 32;
  private static final int STEPS_AHEAD = 4;
  private static final int HALF_LIVES_REMEMBERED = 10;
  private static final int RESOURCES = ResourceIds.GPU + 1;

  /** The cores, memory and GPUs of one queue or user. It outlasts their work and the queue tree. */
  private static final class Usage {
    final double[] past = new double[RESOURCES];
    final long[] present = new long[RESOURCES];

    /** When {@link #present} last changed, and so the time of {@link #past}, in milliseconds. */
    long since;

    boolean isIdle() {
      return Arrays.stream(present).allMatch(amount -> amount == 0);
    }
  }

  /** The name of a queue or user, which outlasts a change of the queue tree. */
  public record Key(String queue, @Nullable String user) {
    public static Key of(Scope scope) {
      return new Key(scope.queue().path(), scope instanceof UserState user ? user.name() : null);
    }
  }

  private final double halfLife;
  private final Map<Key, Usage> usages = new HashMap<>();
  private int sizeAfterCleaning;

  public FairShare(Duration halfLife) {
    this.halfLife = Math.max(1, halfLife.toMillis());
  }

  public List<Past.Usage> save() {
    return usages.entrySet().stream()
        .map(
            entry ->
                new Past.Usage(
                    entry.getKey().queue(),
                    entry.getKey().user(),
                    Instant.ofEpochMilli(entry.getValue().since),
                    List.copyOf(Doubles.asList(entry.getValue().past)),
                    List.copyOf(Longs.asList(entry.getValue().present))))
        .sorted(
            Comparator.comparing(Past.Usage::queue)
                .thenComparing(Past.Usage::user, Comparator.nullsFirst(Comparator.naturalOrder())))
        .toList();
  }

  public int sizeAfterCleaning() {
    return sizeAfterCleaning;
  }

  /** Replaces all that it knows. */
  public void load(Past saved) {
    usages.clear();
    sizeAfterCleaning = saved.usagesAtCleaning();
    for (Past.Usage its : saved.usages()) {
      checkArgument(
          its.past().size() == RESOURCES
              && its.present().size() == RESOURCES
              && Stream.concat(its.past().stream(), its.present().stream())
                  .allMatch(
                      amount -> amount.doubleValue() >= 0 && Double.isFinite(amount.doubleValue())),
          "the usage in queue %s must be %s amounts of at least 0",
          its.queue(),
          RESOURCES);
      Usage usage = new Usage();
      Arrays.setAll(usage.past, its.past()::get);
      Arrays.setAll(usage.present, its.present()::get);
      usage.since = its.since().toEpochMilli();
      usages.put(new Key(its.queue(), its.user()), usage);
    }
  }

  /** Takes note of a change to the ledger. */
  public void on(Event event, Instant now) {
    if (event instanceof Event.UsageRose rose) {
      record(rose.demand(), now);
    } else if (event instanceof Event.UsageFell fell) {
      record(fell.demand(), now);
    }
  }

  private void record(Demand demand, Instant now) {
    record(demand.user(), now);
    for (QueueState queue = demand.leaf();
        queue.parent() != null;
        queue = requireNonNull(queue.parent())) {
      // Work of a leaf that has become a parent is in a stand-in under it, which has its name.
      if (!queue.path().equals(requireNonNull(queue.parent()).path())) {
        record(queue, now);
      }
    }
  }

  /** Takes in a new queue tree, under which work may be charged to other queues. */
  public void queuesReplaced(Ledger ledger, Instant now) {
    usages.values().forEach(usage -> change(usage, new Tally(), now));
    Iterables.concat(ledger.allocations().all(), ledger.reservations())
        .forEach(holding -> record(holding.demand(), now));
  }

  /**
   * Returns the number of the step that a time falls in. Shares change only with that, or with
   * usage.
   */
  public long stepAt(Instant now) {
    return (long) Math.floor((double) now.toEpochMilli() / halfLife * STEPS_IN_A_HALF_LIFE);
  }

  /**
   * Returns the largest part of any of the cluster's resources that a queue or user has used of
   * late.
   */
  public double shareOf(Scope scope, long step, long[] capacity) {
    return shareOf(scope, usages.get(Key.of(scope)), step, capacity);
  }

  private double shareOf(Scope scope, @Nullable Usage usage, long step, long[] capacity) {
    if (usage == null || isForgotten(usage, step)) {
      return 0;
    }
    double kept = kept(timeOf(step + STEPS_AHEAD) - (double) usage.since);
    double share = 0;
    for (int id = 0; id < capacity.length; id++) {
      // The ids of other resources go from one name to another, so only their present usage counts.
      double amount =
          id < RESOURCES
              ? usage.past[id] * kept + (double) usage.present[id] * (1 - kept)
              : (double) scope.active().get(id) * (1 - kept(timeOf(STEPS_AHEAD)));

      share = capacity[id] > 0 ? Math.max(share, amount / (double) capacity[id]) : share;
    }
    return share;
  }

  /** Returns {@link #weightedShareOf} with more charged to a queue or user from now on. */
  double weightedShareWith(Scope scope, long[] more, Instant now, long[] capacity) {
    Usage real = usages.get(Key.of(scope));
    Usage usage = new Usage();
    usage.since = real == null ? now.toEpochMilli() : real.since;
    if (real != null) {
      System.arraycopy(real.past, 0, usage.past, 0, RESOURCES);
      System.arraycopy(real.present, 0, usage.present, 0, RESOURCES);
    }
    Tally present = new Tally();
    present.add(usage.present, 1);
    present.add(more, 1);
    change(usage, present, now);
    return shareOf(scope, usage, stepAt(now), capacity) / weightOf(scope);
  }

  private static double weightOf(Scope scope) {
    return scope instanceof QueueState queue ? queue.spec().weight() : 1;
  }

  /**
   * Compares the two queues under the lowest common ancestor of two workloads, or in one leaf their
   * users. Returns null unless that of {@code other} is served first on account of its share.
   */
  public @Nullable Precedence precedence(Demand other, Demand own, Instant now, long[] capacity) {
    Scope first = other.user();
    Scope second = own.user();
    if (!other.leaf().equals(own.leaf())) {
      first = highestWithout(own, other.leaf());
      second = highestWithout(other, own.leaf());
    } else if (other.workload().priority() != own.workload().priority()) {
      return null;
    }
    int byGuarantee = Double.compare(satisfaction(first), satisfaction(second));
    double firstShare = weightedShareOf(first, stepAt(now), capacity);
    double ownShare = weightedShareOf(second, stepAt(now), capacity);
    return byGuarantee < 0 || (byGuarantee == 0 && firstShare < ownShare)
        ? new Precedence(first, firstShare, second, ownShare, byGuarantee < 0)
        : null;
  }

  /** Returns {@link #shareOf} over the weight, which for a user is 1. */
  public double weightedShareOf(Scope scope, long step, long[] capacity) {
    return shareOf(scope, step, capacity) / weightOf(scope);
  }

  private static QueueState highestWithout(Demand demand, QueueState leaf) {
    QueueState queue = leaf;
    while (queue.parent() != null && !requireNonNull(queue.parent()).includes(demand)) {
      queue = requireNonNull(queue.parent());
    }
    return queue;
  }

  private static double satisfaction(Scope scope) {
    return scope instanceof QueueState queue && queue.hasGuarantee() ? queue.satisfaction() : 1;
  }

  private void record(Scope scope, Instant now) {
    Key key = Key.of(scope);
    Usage usage = usages.get(key);
    if (usage == null) {
      if (scope.active().isEmpty()) {
        return;
      }
      if (usages.size() > 2 * sizeAfterCleaning) {
        usages.values().removeIf(old -> isForgotten(old, stepAt(now)));
        sizeAfterCleaning = usages.size();
      }
      usage = new Usage();
      usage.since = now.toEpochMilli();
      usages.put(key, usage);
    }
    change(usage, scope.active(), now);
  }

  /**
   * Only a real change is recorded, so that the result is the same however often this is called.
   */
  private void change(Usage usage, Tally present, Instant now) {
    if (Arrays.equals(usage.present, 0, RESOURCES, present.vector(), 0, RESOURCES)) {
      return;
    }
    long millis = now.toEpochMilli();
    double kept = kept((double) (millis - usage.since));
    for (int id = 0; id < RESOURCES; id++) {
      usage.past[id] = usage.past[id] * kept + (double) usage.present[id] * (1 - kept);
      usage.present[id] = present.get(id);
    }
    usage.since = millis;
  }

  /**
   * Without an end to its past, an old user would lose every tie to an endless stream of new ones.
   */
  private boolean isForgotten(Usage usage, long step) {
    return timeOf(step) - (double) usage.since > HALF_LIVES_REMEMBERED * halfLife && usage.isIdle();
  }

  private double timeOf(long step) {
    return (double) step * halfLife / STEPS_IN_A_HALF_LIFE;
  }

  /** Returns the weight that the past keeps after some milliseconds. */
  private double kept(double millis) {
    return millis <= 0 ? 1 : StrictMath.pow(0.5, millis / halfLife);
  }
}
