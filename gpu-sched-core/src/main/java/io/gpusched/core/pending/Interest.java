package io.gpusched.core.pending;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.preemption.Need;
import org.jspecify.annotations.Nullable;

/**
 * What some lines could want, so that those which want nothing are passed over together.
 *
 * @param awake whether one has candidates
 * @param urgent whether one has candidates that a queue's max does not rule out with the rest: new
 *     waiters, or owners of reservations
 * @param need what none of their blocked waiters needs less than, apart from owners
 * @param ownersNeed the same for the owners
 * @param oldestLook the least {@link Line#lookedAt} among them
 */
record Interest(
    boolean awake,
    boolean urgent,
    @Nullable Need need,
    @Nullable Need ownersNeed,
    boolean mayReclaim,
    long oldestLook) {
  /** With more buckets than this, a line is taken to have a use for any room. */
  private static final int MOST_BUCKETS = 8;

  static Interest of(Line line) {
    Need need = null;
    Need ownersNeed = null;
    if (line.buckets().size() > MOST_BUCKETS) {
      need = Need.LEAST;
    } else {
      for (Bucket bucket : line.buckets()) {
        need = bucket.key.ofOwners() ? need : merge(need, bucket.need());
        ownersNeed = bucket.key.ofOwners() ? merge(ownersNeed, bucket.need()) : ownersNeed;
      }
    }
    boolean urgent = line.hasActive() || (line.isAwake() && ownersNeed != null);
    return new Interest(
        line.isAwake(), urgent, need, ownersNeed, line.leaf.mayReclaim(), line.lookedAt);
  }

  Interest merge(Interest other) {
    return new Interest(
        awake || other.awake,
        urgent || other.urgent,
        merge(need, other.need),
        merge(ownersNeed, other.ownersNeed),
        mayReclaim || other.mayReclaim,
        Math.min(oldestLook, other.oldestLook));
  }

  /** Returns what is left of it while a queue's max holds back all the blocked waiters. */
  Interest atMax() {
    return new Interest(urgent, urgent, null, ownersNeed, mayReclaim, oldestLook);
  }

  Interest woken() {
    return new Interest(true, urgent, need, ownersNeed, mayReclaim, oldestLook);
  }

  boolean couldUse(NodeState node) {
    return couldUse(node, need) || couldUse(node, ownersNeed);
  }

  private boolean couldUse(NodeState node, @Nullable Need least) {
    return least != null && node.roomBelow(least.priority(), mayReclaim).holds(least.replica());
  }

  private static @Nullable Need merge(@Nullable Need one, @Nullable Need other) {
    return one == null ? other : other == null ? one : one.merge(other);
  }
}
