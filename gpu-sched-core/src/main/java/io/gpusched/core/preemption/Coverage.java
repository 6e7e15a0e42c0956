package io.gpusched.core.preemption;

import com.google.common.math.LongMath;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Tally;

/**
 * Whether a queue's guarantee covers a charge. It does if it names a resource that the charge uses
 * (a count of GPUs, if that uses any), and the queue with it is within each such amount.
 */
enum Coverage {
  /** Every resource counts. */
  FULL,

  /** Only GPUs count, so that a queue which borrows cores still has a right to its own GPUs. */
  GPUS;

  /** Returns whether the queue covers a charge, once {@code less} has gone from its usage. */
  boolean covers(QueueState queue, long[] less, long[] charge) {
    return applies(queue, charge) && firstPassed(queue, less, charge, charge) < 0;
  }

  /** Returns whether the queue's guarantee names what a charge uses. */
  boolean applies(QueueState queue, long[] charge) {
    Coverage needed = charge[ResourceIds.GPU] > 0 ? GPUS : this;
    for (int id = 0; id < charge.length; id++) {
      if (needed.counts(queue, charge, id)) {
        return true;
      }
    }
    return false;
  }

  /** Returns whether it might apply to some charge that is no less than this one. */
  boolean mayApply(QueueState queue, long[] least) {
    return queue.guaranteesGpus() || (this == FULL && least[ResourceIds.GPU] == 0);
  }

  boolean counts(QueueState queue, long[] charge, int id) {
    return charge[id] > 0
        && Tally.get(queue.guarantee(), id) > 0
        && (this == FULL || queue.gpuAccounts().countsGpus(id));
  }

  /** Returns the first resource of a charge in which the queue passes its guarantee, or -1. */
  int firstPassed(QueueState queue, long[] less, long[] charge, long[] more) {
    for (int id = 0; id < charge.length; id++) {
      if (counts(queue, charge, id) && queue.settled().get(id) > level(queue, id, less, more)) {
        return id;
      }
    }
    return -1;
  }

  /** Returns the most usage at which a queue is within its guarantee, with some less and more. */
  static long level(QueueState queue, int id, long[] less, long[] more) {
    return LongMath.saturatedAdd(queue.guarantee()[id] - Tally.get(more, id), Tally.get(less, id));
  }
}
