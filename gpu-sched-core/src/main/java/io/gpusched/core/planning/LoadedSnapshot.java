package io.gpusched.core.planning;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Node;
import io.gpusched.collection.KeyedList;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Anchor;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ReservationState;
import io.gpusched.core.ledger.Seniority;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.Strategy;
import io.gpusched.core.preemption.Preemptor;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A ledger that holds one snapshot. It moves on to another by taking in only what differs, and then
 * answers exactly as one loaded afresh would. Not thread-safe.
 */
final class LoadedSnapshot {
  private final Ledger ledger = new Ledger();
  private final Planner planner;
  private final EmptyCluster emptyCluster;
  private final Preview preview;
  private final SnapshotMix mix;
  private ClusterSnapshot snapshot;

  LoadedSnapshot(ClusterSnapshot first, Settings settings) {
    ledger.nodes().setTopology(first.topology());
    ledger.setQueues(first.queues());
    planner = new Planner(ledger, settings, false);
    emptyCluster = new EmptyCluster(planner);
    preview = new Preview(planner, emptyCluster);
    mix = new SnapshotMix(planner.placer().strategies().learner());
    snapshot =
        ClusterSnapshot.builder(first.time())
            .topology(first.topology())
            .queues(first.queues())
            .build();
    advanceTo(first);
  }

  Plan plan(Workload workload, Set<Preview.Means> means) {
    planner.placer().topology().check(workload);
    try (Demand demand = ledger.demands().open(workload)) {
      demand.setSeniority(Seniority.NONE.withPreemptions(workload.wasPreemptedBefore() ? 1 : 0));
      return plan(demand, means);
    }
  }

  Plan repair(AllocationId id) {
    AllocationState base = running(id);
    int[] missing = base.missingReplicas();
    checkArgument(missing.length > 0, "allocation %s lacks no replica of its minimum", id);
    return plan(base.demand().part(missing, Anchor.of(base)), EnumSet.allOf(Preview.Means.class));
  }

  Allocation grow(AllocationId id) {
    AllocationState base = running(id);
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      new Growth(planner.placer(), Growth.Backlog.NONE)
          .run(List.of(base), BooleanSupplier::getAsBoolean);
      return base.whole();
    }
  }

  private Plan plan(Demand demand, Set<Preview.Means> means) {
    Workload workload = demand.workload();
    Reason barred = workload.mayPreempt() ? null : Reason.MAY_NOT_PREEMPT;
    Preemptor preemptor =
        new Preemptor(demand, snapshot.time(), barred, workload.wasPreemptedBefore(), false);
    return preview.plan(preemptor, means, Growth.Backlog.NONE);
  }

  private AllocationState running(AllocationId id) {
    AllocationState base = ledger.allocations().get(id);
    if (base == null
        || base.isStopping()
        || !base.equals(ledger.allocations().latestOf(base.workload().id()))) {
      throw new IllegalArgumentException(
          "allocation " + id + " is not the running attempt of a workload in the snapshot");
    }
    return base;
  }

  /** Takes in another snapshot, or returns false if it is quicker to load that afresh. */
  boolean advanceTo(ClusterSnapshot next) {
    List<KeyedList.Change<Node>> nodes = changes(snapshot.nodes(), next.nodes());
    List<KeyedList.Change<Allocation>> allocations =
        changes(snapshot.allocations(), next.allocations());
    long replaced =
        Stream.concat(nodes.stream(), allocations.stream())
            .filter(change -> change.before() != null)
            .count();
    if (!next.queues().equals(snapshot.queues())
        || !next.topology().equals(snapshot.topology())
        || 2 * replaced > next.nodes().size() + next.allocations().size()) {
      return false;
    }
    allocations.removeIf(this::takeInIfOnlyStopped);
    int kept = nodes.isEmpty() && allocations.isEmpty() ? reservationsKeptIn(next) : 0;
    List<Holding> changed = new ArrayList<>();
    for (ReservationState dropped : ledger.reservations().stream().skip(kept).toList()) {
      ledger.actions().cancel(dropped, Reason.WITHDRAWN);
      dropped.demand().close();
      changed.add(dropped);
    }
    allocations.forEach(change -> remove(change.before(), changed));
    putNodes(nodes);
    allocations.forEach(change -> add(change.after(), changed));
    ledger.guessDevices(changed);
    snapshot = next;
    ledger.windows().set(next.windows());
    ledger.windows().setTime(next.time());
    ledger.guessDevices(next.reservations().stream().skip(kept).map(this::reserve).toList());
    ledger.commit();
    ledger.transaction().drainEvents(event -> {});
    mix.update(!nodes.isEmpty());
    return true;
  }

  private static <V> List<KeyedList.Change<V>> changes(List<V> before, List<V> after) {
    return ((KeyedList<V>) after).changesSince((KeyedList<V>) before);
  }

  /** A plan's victims are told to stop, and the reservations that wait for them can stay. */
  private boolean takeInIfOnlyStopped(KeyedList.Change<Allocation> change) {
    KeyedList.Item<Allocation> before = change.before();
    KeyedList.Item<Allocation> after = change.after();
    if (before == null
        || after == null
        || before.position() != after.position()
        || after.value().workload().isElastic()
        || !after.value().toBuilder().running().build().equals(before.value())) {
      return false;
    }
    ledger.update(requireNonNull(ledger.allocations().get(after.value().id())), after.value());
    return true;
  }

  private void remove(KeyedList.@Nullable Item<Allocation> item, List<Holding> changed) {
    if (item != null) {
      AllocationState allocation = requireNonNull(ledger.allocations().get(item.value().id()));
      List<AllocationState> extensions = List.copyOf(allocation.extensions());
      ledger.release(allocation, snapshot.time());
      allocation.demand().close();
      mix.remove(allocation);
      changed.add(allocation);
      changed.addAll(extensions);
    }
  }

  private void add(KeyedList.@Nullable Item<Allocation> item, List<Holding> changed) {
    if (item != null) {
      AllocationState allocation = ledger.restore(item.value(), item.position());
      mix.add(allocation);
      changed.add(allocation);
    }
  }

  /** All leave before any comes, since a node may take over the position of another. */
  private void putNodes(List<KeyedList.Change<Node>> changes) {
    for (KeyedList.Change<Node> change : changes) {
      if (change.before() != null) {
        NodeState node = requireNonNull(ledger.nodes().get(change.before().value().name()));
        ledger.removeNode(node);
        emptyCluster.follow(node);
      }
    }
    for (KeyedList.Change<Node> change : changes) {
      if (change.after() != null) {
        emptyCluster.follow(ledger.putNode(change.after().value(), change.after().position()));
      }
    }
  }

  /**
   * Returns how many reservations, from the oldest, can stay as they are. None can if the devices
   * of one have to be chosen, since that choice rests on all the others.
   */
  private int reservationsKeptIn(ClusterSnapshot next) {
    List<Reservation> before = snapshot.reservations();
    List<Reservation> after = next.reservations();
    int kept = 0;
    while (kept < Math.min(before.size(), after.size())
        && before.get(kept).equals(after.get(kept))) {
      kept++;
    }
    return after.stream().anyMatch(LoadedSnapshot::lacksDevices) ? 0 : kept;
  }

  private static boolean lacksDevices(Reservation reservation) {
    List<Request> replicas = reservation.workload().replicas();
    return reservation.assignments().stream()
        .anyMatch(
            place -> place.gpuIdsByClaim().size() < replicas.get(place.replica()).claims().size());
  }

  private ReservationState reserve(Reservation reservation) {
    List<AllocationState> awaited =
        reservation.waitsFor().stream()
            .distinct()
            .map(ledger.allocations()::get)
            .filter(Objects::nonNull)
            .flatMap(work -> awaitedPartsOf(work, reservation).stream())
            .toList();
    Demand demand = ledger.demands().open(reservation.workload());
    List<Booking> bookings = ledger.described(demand, reservation.assignments());
    return ledger
        .actions()
        .reserve(
            lacksDevices(reservation) ? withDevices(bookings, awaited) : bookings,
            awaited,
            work -> reservation.provisional().contains(work.value().id()),
            reservation.isByWaiting() ? new ReservationState.Waiting(false, true) : null,
            snapshot.time());
  }

  /** A preemptor waits only for the stopping replicas of work that runs on. */
  private static List<AllocationState> awaitedPartsOf(
      AllocationState work, Reservation reservation) {
    List<AllocationState> stopping =
        work.extensions().stream().filter(Holding::isStopping).toList();
    return reservation.isByWaiting() || work.isStopping() || stopping.isEmpty()
        ? List.of(work)
        : stopping;
  }

  /** Gives devices to the replicas of a reservation that names none, from the room it waits for. */
  private List<Booking> withDevices(List<Booking> bookings, List<AllocationState> awaited) {
    Transaction transaction = ledger.transaction();
    Strategy roomiest = planner.placer().strategies().roomiest();
    try (Transaction.Trial trial = transaction.begin()) {
      awaited.forEach(transaction::lift);
      List<Booking> complete = new ArrayList<>();
      for (Booking booking : bookings) {
        Booking whole =
            booking.isUnplaced() && Fit.hasDevices(booking.node(), booking.shape())
                ? roomiest.booking(booking.node(), booking.demand(), booking.replica())
                : booking;
        transaction.book(whole);
        complete.add(whole);
      }
      return complete;
    }
  }
}
