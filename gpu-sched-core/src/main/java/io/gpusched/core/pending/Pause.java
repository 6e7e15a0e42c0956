package io.gpusched.core.pending;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.workload.Assignment;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The time after a head has got its room in which the next head does not reserve.
 *
 * <p>A reservation starts its owner whatever the shares. If a backlog of large jobs reserved one
 * after another, it would take more than its share from small ones. So the pause is extended while
 * small work is owed the room.
 *
 * @param latestEnd from then on it is not extended, so that the next head cannot starve
 * @param room what the last head got
 */
public record Pause(Instant end, Instant latestEnd, Duration length, List<Assignment> room) {
  private static final int PAUSES_IN_A_WAIT = 12;

  /**
   * Returns the pause after a head has started, or has been given victims.
   *
   * @param unaided whether it needed no reservation. Then the line is moving and the next head will
   *     likely need none either, so it always pauses
   */
  public static Pause after(
      List<Assignment> room, boolean unaided, Instant now, Duration reserveAfter) {
    Duration length = reserveAfter.dividedBy(PAUSES_IN_A_WAIT);
    return new Pause(unaided ? now.plus(length) : now, now.plus(reserveAfter), length, room);
  }

  /** Returns the pause as it is to go on, given who goes before the next head, or null if over. */
  public @Nullable Pause at(Instant now, Waiter head, Rivals rivals, Ledger ledger) {
    if (now.isBefore(end)) {
      return this;
    }
    return now.isBefore(latestEnd)
            && rivals.anyBefore(head, other -> wouldLoseRoom(other.demand, head.demand, ledger))
        ? new Pause(now.plus(length), latestEnd, length, room)
        : null;
  }

  private boolean wouldLoseRoom(Demand other, Demand head, Ledger ledger) {
    return other.leastCharge()[ResourceIds.GPU] < head.leastCharge()[ResourceIds.GPU]
        && other.quota().admits(other.leastCharge())
        && room.stream()
            .map(part -> ledger.nodes().get(part.node()))
            .filter(Objects::nonNull)
            .anyMatch(NodeSelector.of(other, other.leastRoom(), ledger)::mayMatch);
  }

  /**
   * The first waiters of the users and queues that go before a waiter on account of their share.
   */
  public interface Rivals {
    boolean anyBefore(Waiter waiter, Predicate<Waiter> test);
  }
}
