package io.gpusched.core.reservation;

import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.AllocationIndex;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.RoomLevel;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.placement.Proposal;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.NodeSelector;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Finds the room that frees soonest for a workload that reserves by waiting, with no victims.
 *
 * <p>It lets the running work end one by one, in the order expected, until the workload fits. To
 * keep that cheap, it only counts room until there is enough for all the replicas. Only then does
 * it lift work and run the fit test, and only on the nodes that could take a replica.
 */
public final class SoonestRoom {
  private final GangPlacer placer;
  private final Ledger ledger;
  private final Demand demand;
  private final Demand.Group hardest;
  private final Room leastRoom;
  private final NodeSelector selector;
  private final List<Account> exceeded;
  private final Set<Holding> ended = new HashSet<>();
  private final List<AllocationState> lifted = new ArrayList<>();

  /** The nodes that could take a replica by now, with how many of the hardest. */
  private final Map<NodeState, Integer> copies = new HashMap<>();

  private long totalCopies;

  private SoonestRoom(GangPlacer placer, Demand demand) {
    this.placer = placer;
    this.demand = demand;
    ledger = placer.ledger();
    hardest = demand.groups().get(0);
    leastRoom = demand.leastRoom();
    selector = NodeSelector.of(demand, leastRoom, ledger);
    exceeded =
        ledger.models().variantsOf(demand).stream()
            .flatMap(variant -> demand.quota().exceededBy(variant.mostCharge()).stream())
            .distinct()
            .toList();
  }

  /**
   * Returns the room and the work to wait for, or null if there is none that is not reserved.
   *
   * @param first work that is taken to end before all other
   * @param mayEnd says which of the other work can be counted on to end
   */
  public static @Nullable Proposal find(
      GangPlacer placer,
      Demand demand,
      Set<AllocationState> first,
      Predicate<AllocationState> mayEnd) {
    try (Transaction.Trial trial = placer.ledger().transaction().begin()) {
      return new SoonestRoom(placer, demand).run(first, mayEnd);
    }
  }

  private @Nullable Proposal run(Set<AllocationState> first, Predicate<AllocationState> mayEnd) {
    Domain domain = selector.domainIn(ledger.nodes());
    Iterator<RoomLevel> free = domain.levelsHolding(leastRoom, Need.NO_VICTIMS, false);
    first.forEach(this::end);
    boolean fits = fitsByNow(free);
    for (Iterator<AllocationState> each = byExpectedEnd(domain).iterator();
        !fits && each.hasNext(); ) {
      AllocationState allocation = each.next();
      fits =
          !first.contains(allocation)
              && mayEnd.test(allocation)
              && end(allocation)
              && fitsByNow(free);
    }
    List<Booking> bookings = fits ? placer.place(demand) : null;
    lifted.sort(
        Comparator.<AllocationState, Boolean>comparing(first::contains)
            .thenComparing(AllocationIndex.BY_EXPECTED_END.reversed()));
    return bookings == null ? null : Proposal.around(bookings, lifted, placer);
  }

  private boolean fitsByNow(Iterator<RoomLevel> free) {
    while (totalCopies < hardest.count() && free.hasNext()) {
      count(free.next().node());
    }
    return totalCopies >= hardest.count() && placer.probe(demand) != null;
  }

  private Collection<AllocationState> byExpectedEnd(Domain domain) {
    if (!exceeded.isEmpty() || 2 * domain.size() > ledger.nodes().all().size()) {
      return ledger.allocations().byExpectedEnd();
    }
    Set<AllocationState> inDomain = new TreeSet<>(AllocationIndex.BY_EXPECTED_END);
    for (NodeState node : domain.nodes()) {
      for (Booking booking : node.bookings()) {
        if (booking.owner() instanceof AllocationState allocation) {
          inDomain.add(allocation);
        }
      }
    }
    return inDomain;
  }

  /** Takes an allocation to have ended, and returns whether that may have helped. */
  private boolean end(AllocationState allocation) {
    ended.add(allocation);
    for (Booking booking : allocation.bookings()) {
      count(booking.node());
    }
    for (Account account : exceeded) {
      if (account.scope().includes(allocation.demand())) {
        lift(allocation);
      }
    }
    return allocation.isLifted();
  }

  /** Counts a node's room afresh, and lifts what has ended there if a replica could use it. */
  private void count(NodeState node) {
    Room room = node.roomWithout(holding -> holding.isLifted() || ended.contains(holding));
    if (room.holds(leastRoom) && selector.matches(node)) {
      int now = selector.mostCopies(room, hardest.shape().room());
      totalCopies += now - Objects.requireNonNullElse(copies.put(node, now), 0);
      for (Booking booking : node.bookings()) {
        if (booking.owner() instanceof AllocationState allocation && ended.contains(allocation)) {
          lift(allocation);
        }
      }
    }
  }

  private void lift(AllocationState allocation) {
    if (!allocation.isLifted()) {
      ledger.transaction().lift(allocation);
      lifted.add(allocation);
    }
  }
}
