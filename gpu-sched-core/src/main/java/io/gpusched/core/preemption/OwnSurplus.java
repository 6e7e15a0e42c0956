package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Anchor;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds room for a lost replica in what its own workload has above its minimum. That needs no right
 * to preempt, and no guarantee protects it, so it is not part of the {@link VictimSearch}.
 */
public final class OwnSurplus {
  private OwnSurplus() {}

  /** Returns the room and the steps to give back, or null. It must be called in a trial. */
  public static @Nullable Proposal find(
      GangPlacer placer, Preemptor repair, Duration victimTimeout, Blocker blocker) {
    Anchor anchor = requireNonNull(repair.demand().anchor());
    List<AllocationState> surplus =
        Lists.reverse(List.copyOf(anchor.base().extensions())).stream()
            .filter(step -> !step.isOverdue(repair.now(), victimTimeout))
            .filter(step -> !step.preemptibleFrom().isAfter(repair.now()))
            .sorted(Comparator.comparing(step -> !step.isStopping()))
            .toList();
    anchor.base().extensions().stream()
        .map(AllocationState::preemptibleFrom)
        .filter(repair.now()::isBefore)
        .forEach(blocker::until);
    for (int taken = 1; taken <= surplus.size(); taken++) {
      placer.ledger().transaction().lift(surplus.get(taken - 1));
      List<Booking> bookings = placer.place(repair.demand());
      if (bookings != null) {
        Proposal room = Proposal.around(bookings, Lists.reverse(surplus.subList(0, taken)), placer);
        return room.inTheWay().isEmpty() ? null : room;
      }
    }
    return null;
  }
}
