package io.gpusched.core.preemption;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Account;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.DeviceKind;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.QueueState;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Room;
import io.gpusched.core.ledger.RoomLevel;
import io.gpusched.core.ledger.Transaction;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tests whether a {@link Need} could be met if all that it may take were gone. A workload that
 * fails the test cannot be served in any way, and one that passes may still fail a real attempt,
 * since the test ignores the host's hooks and the finer rules. It leaves the ledger as it was.
 */
public final class UpperBound {
  /** After this many nodes in vain, it is worth asking whether there is any victim at all. */
  private static final int NODES_BEFORE_DOUBT = 16;

  private final Ledger ledger;
  private final NodeSelector selector;
  private final Need need;
  private final Quota quota;
  private final Map<DeviceKind, Boolean> affordable = new HashMap<>();
  private final Candidates candidates;

  private final @Nullable ReservationState own;

  /**
   * Creates the test for some waiters of a leaf, which notes in a blocker what it rests on.
   *
   * @param quota accounts that all of them are charged to
   * @param own the reservation of the one waiter that it is for, or null
   */
  public static UpperBound of(
      Ledger ledger,
      QueueState leaf,
      Quota quota,
      NodeSelector selector,
      Need need,
      @Nullable ReservationState own,
      Instant now,
      Duration victimTimeout,
      Blocker blocker) {
    Entitlement entitlement = new Entitlement(leaf, need, null, own, blocker);
    return new UpperBound(
        ledger,
        selector,
        need,
        quota,
        own,
        new Candidates(ledger, entitlement, now, victimTimeout, blocker));
  }

  UpperBound(
      Ledger ledger,
      NodeSelector selector,
      Need need,
      Quota quota,
      @Nullable ReservationState own,
      Candidates candidates) {
    this.quota = quota;
    this.own = own;
    this.ledger = ledger;
    this.selector = selector;
    this.need = need;
    this.candidates = candidates;
  }

  /** Returns whether the replicas might fit with one of them on a node that the selector suits. */
  public boolean hasRoomUsing(NodeState node) {
    if (indexedCopies(node) == 0) {
      return false;
    }
    String label = selector.constraints().sameLabel().orElse(null);
    int copies = new Count().add(node);
    return copies > 0
        && (copies >= need.replicas()
            || hasRoomIn(
                label == null
                    ? selector.domainIn(ledger.nodes())
                    : ledger.nodes().around(node, label)));
  }

  /** Returns whether the replicas might fit somewhere. */
  public boolean hasRoom() {
    return need.isBesideReservation() || hasRoomIn(selector.domainIn(ledger.nodes()));
  }

  /** Returns whether its accounts might pay for it. */
  public boolean hasQuota() {
    return hasQuota(need.charge());
  }

  private boolean hasQuota(long[] charge) {
    List<Account> exceeded = quota.exceededBy(charge);
    if (exceeded.isEmpty()) {
      return true;
    }
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      if (quota.isPartlyReserved()) {
        ledger.reservations().stream()
            .filter(this::isOwnOrLent)
            .forEach(ledger.transaction()::lift);
      }
      if (candidates.freeQuotaAnyhow(quota, charge)) {
        return true;
      }
    }
    candidates.blocker.untilRelieved(exceeded);
    return false;
  }

  /** Returns false if the accounts of a node's GPU model or memory cannot pay for one replica. */
  private boolean mayAfford(NodeState node) {
    if (!quota.dependsOnDevices()
        || need.isBesideReservation()
        || !need.replica().usesDevices()
        || node.deviceCount() == 0
        || !node.kind().isUniform()) {
      return true;
    }
    return affordable.computeIfAbsent(
        node.kind().device(0),
        kind -> hasQuota(ledger.queues().gpuAccounts().leastCharge(need.replica(), node.gpu(0))));
  }

  private boolean hasRoomIn(Domain domain) {
    Iterator<RoomLevel> levels =
        domain.levelsHolding(need.replica(), need.priority(), candidates.mayReclaim());
    // The index is quick to read and too hopeful, so nodes are counted only once it finds enough.
    Set<NodeState> found = new HashSet<>();
    Deque<NodeState> uncounted = new ArrayDeque<>();
    long hoped = 0;
    int offered = 0;
    for (Booking booking : own == null ? List.<Booking>of() : own.bookingsInReach()) {
      if (found.add(booking.node())) {
        uncounted.add(booking.node());
        hoped = need.replicas();
      }
    }
    if (!candidates.entitlement.ownSurplus.isEmpty()) {
      candidates.nodesOfOwnSurplus().filter(found::add).forEach(uncounted::add);
      hoped = need.replicas();
    }
    String label = selector.constraints().sameLabel().orElse(null);
    Map<String, Count> byDomain = new HashMap<>(2);
    while (true) {
      while (hoped >= need.replicas() && !uncounted.isEmpty()) {
        NodeState node = uncounted.remove();
        if (selector.matches(node)) {
          String value = label == null ? "" : node.domainName(label);
          Count count = byDomain.computeIfAbsent(value, absent -> new Count());
          if (count.add(node) > 0 && count.isEnough()) {
            return true;
          }
        }
      }
      if (!levels.hasNext()) {
        return false;
      }
      NodeState node = levels.next().node();
      if (found.add(node)) {
        uncounted.add(node);
        hoped += indexedCopies(node);
        // The index knows nothing of minimum runtimes and fences, or of who may take from whom.
        if (++offered == NODES_BEFORE_DOUBT && !candidates.includeVictims()) {
          levels = domain.levelsHolding(need.replica(), Need.NO_VICTIMS, false);
        }
      }
    }
  }

  private int indexedCopies(NodeState node) {
    return selector.mostCopies(
        node.roomBelow(need.priority(), candidates.mayReclaim()), need.replica());
  }

  private boolean isOwnOrLent(Holding holding) {
    return holding instanceof ReservationState reservation
        && (reservation.equals(own)
            || reservation.isLifted()
            || (reservation.isByWaiting()
                && (own == null ? need.isBesideReservation() : own.gathers()))
            || reservation.mayGiveWay()
            || (reservation.admitsProvisional() && need.mayBeProvisional())
            || reservation.admitsBackfill(need.timeLimit(), candidates.now));
  }

  /** The replicas that some nodes could hold together. */
  private final class Count {
    private final int devicesEach = need.replica().wholeDevices();
    private final ReclaimLimit limit = new ReclaimLimit();
    private long copies;

    /** The devices that no limit applies to, on as many of the best nodes as there are replicas. */
    private final Queue<Integer> unlimited = new PriorityQueue<>(4);

    private long unlimitedTotal;

    /** Takes in a node, and returns how many replicas it could hold. */
    int add(NodeState node) {
      List<Holding> gone = new ArrayList<>();
      List<Booking> limited = new ArrayList<>();
      int places = selector.constraints().maxPerNode().orElse(Integer.MAX_VALUE);
      for (Booking booking : node.bookings()) {
        Holding owner = requireNonNull(booking.owner());
        if (isOwnOrLent(owner) || candidates.contains(owner)) {
          gone.add(owner);
          if (devicesEach > 0 && limiterOf(booking) != null) {
            limited.add(booking);
          }
        } else if (owner instanceof AllocationState
            && booking.demand().antiAffinityGroup().equals(selector.group())) {
          places--;
        }
      }
      if (places <= 0 || (gone.isEmpty() && !node.levels().get(0).room().holds(need.replica()))) {
        return 0;
      }
      Room room = node.roomWithout(gone::contains);
      int here = Math.min(places, selector.mostCopies(room, need.replica()));
      if (here > 0 && need.replica().usesDevices()) {
        int left = selector.windows().devicesLeft(node, booking -> gone.contains(booking.owner()));
        here = left <= 0 ? 0 : devicesEach == 0 ? here : Math.min(here, left / devicesEach);
      }
      if (here > 0 && !mayAfford(node)) {
        return 0;
      }
      int devices = room.wholeDevices();
      if (here > 0 && !limited.isEmpty()) {
        ReclaimLimit onNode = new ReclaimLimit();
        limited.forEach(booking -> onNode.add(requireNonNull(limiterOf(booking)), booking));
        limited.forEach(booking -> gone.remove(booking.owner()));
        devices = node.roomWithout(gone::contains).wholeDevices();
        long most = (devices + onNode.mostDevices()) / devicesEach;
        if (most < here) {
          here = (int) most;
          onNode.noteIn(candidates.blocker);
        }
      }
      if (here > 0) {
        copies += here;
        limited.forEach(booking -> limit.add(requireNonNull(limiterOf(booking)), booking));
        unlimited.add(devices);
        unlimitedTotal += devices - (unlimited.size() > need.replicas() ? unlimited.remove() : 0);
      }
      return here;
    }

    boolean isEnough() {
      if (copies < need.replicas()) {
        return false;
      }
      if (unlimitedTotal + limit.mostDevices() < (long) devicesEach * need.replicas()) {
        limit.noteIn(candidates.blocker);
        return false;
      }
      return true;
    }

    private @Nullable QueueState limiterOf(Booking booking) {
      Holding owner = requireNonNull(booking.owner());
      boolean isWhole = booking.shape().claimCount() == 1 && booking.shape().wholeDevices() > 0;
      return isWhole
              && owner instanceof AllocationState
              && owner.isSettled()
              && owner.demand().isUniform()
              && !owner.workload().isElastic()
          ? candidates.entitlement.gpuGuaranteeOver(owner)
          : null;
    }
  }
}
