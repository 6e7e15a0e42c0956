package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.ResourceIds;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Bounds the whole GPUs that can be taken from guaranteed queues together. Each job of a queue that
 * is 3 GPUs over its guarantee may be a victim, but only three of its 1-GPU jobs may be.
 *
 * <p>No victim may be covered if it alone were put back. So the victims of one queue, less the
 * smallest of them, must be charged less than the queue's excess.
 */
final class ReclaimLimit {
  /** For each queue, the devices that its possible victims hold, by the charge of the victim. */
  private final Map<QueueState, NavigableMap<Long, Integer>> devicesByCharge = new HashMap<>(4);

  void add(QueueState guaranteed, Booking victim) {
    devicesByCharge
        .computeIfAbsent(guaranteed, absent -> new TreeMap<>(Comparator.reverseOrder()))
        .merge(
            requireNonNull(victim.owner()).charge()[ResourceIds.GPU],
            victim.shape().wholeDevices(),
            Integer::sum);
  }

  long mostDevices() {
    long total = 0;
    for (Map.Entry<QueueState, NavigableMap<Long, Integer>> queue : devicesByCharge.entrySet()) {
      long excess = queue.getKey().borrowed(ResourceIds.GPU);
      long held = 0;
      long most = 0;
      for (Map.Entry<Long, Integer> smallest : queue.getValue().entrySet()) {
        held += smallest.getValue();
        most = Math.max(most, Math.min(held, (excess + smallest.getKey() - 1) / 1000));
      }
      total += most;
    }
    return total;
  }

  /** Notes that more could be taken if one of the queues used more. */
  void noteIn(Blocker blocker) {
    for (QueueState queue : devicesByCharge.keySet()) {
      Account gpus = new Account(queue, ResourceIds.GPU);
      blocker.add(new Blocker.Condition(gpus, Trend.RISES, gpus.settled()));
      blocker.sawProtection = true;
    }
  }
}
