package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.state.Counters;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who holds what, on devices, nodes and queues.
 *
 * <p>The methods here record what the host reports, and {@link #actions} carries out what the
 * scheduler decides. Neither runs user code. Every change emits {@link Event}s.
 */
public final class Ledger {
  private final ResourceIds ids = new ResourceIds();
  private final NodeTable nodes = new NodeTable(ids);
  private final QueueTable queues = new QueueTable(ids, nodes);
  private final ModelChoice models = new ModelChoice(nodes.inventory());
  private final Demands demands = new Demands(ids, queues);
  private final Transaction transaction = new Transaction();
  private final Holdings holdings = new Holdings(transaction);
  private final Actions actions = new Actions(holdings, transaction);
  private final Windows windows = new Windows();
  private long releases;

  public ResourceIds ids() {
    return ids;
  }

  public NodeTable nodes() {
    return nodes;
  }

  public QueueTable queues() {
    return queues;
  }

  public Demands demands() {
    return demands;
  }

  public ModelChoice models() {
    return models;
  }

  public Transaction transaction() {
    return transaction;
  }

  public Actions actions() {
    return actions;
  }

  public Windows windows() {
    return windows;
  }

  public AllocationIndex allocations() {
    return holdings.allocations;
  }

  /** Returns the reservations, oldest first. Callers must not change the collection. */
  public Collection<ReservationState> reservations() {
    return holdings.reservations;
  }

  public @Nullable ReservationState reservationOf(String workloadId) {
    return holdings.reservationOf(workloadId);
  }

  /** Returns how many allocations the host has released so far. */
  public long releases() {
    return releases;
  }

  /** Goes on from the counts of a saved ledger. */
  public void resumeCounts(Counters saved) {
    releases = saved.partsReleased();
    actions.starts = saved.idsGiven();
  }

  /** Returns the number in the latest allocation id. */
  public long idsGiven() {
    return actions.starts;
  }

  long nextSerial() {
    return holdings.nextSerial();
  }

  void add(ReservationState reservation) {
    holdings.add(reservation);
  }

  /** Adds a node or replaces its namesake. If it throws, nothing has changed. */
  public NodeState putNode(Node node) {
    return putNode(node, nodes.nextOrder());
  }

  /** Does the same, and gives a node that is new this place in the order that breaks ties. */
  public NodeState putNode(Node node, long order) {
    NodeState known = nodes.get(node.name());
    if (known != null
        && known.node().resources().equals(node.resources())
        && known.node().gpus().equals(node.gpus())) {
      boolean labelsOnly = known.node().isCordoned() == node.isCordoned();
      nodes.relabel(known, node);
      announce(known, labelsOnly);
      return known;
    }
    nodes.admit(node);
    NodeState state = nodes.stateFor(node.name());
    redefine(state, node, order);
    return state;
  }

  /** Removes a node. What is booked on it stays, on a stand-in. */
  public void removeNode(NodeState state) {
    redefine(state, null, 0);
    nodes.dropIfUnneeded(state.name());
  }

  /** Replaces the queues. If it throws, nothing has changed. */
  public void setQueues(QueueTree tree) {
    queues.replace(tree);
    holdings.queuesReplaced();
    nodes.anyMayReclaim =
        queues.all().stream().anyMatch(queue -> queue.mayReclaim() || queue.sharesFairly());
    nodes.all().forEach(NodeState::holdingsChanged);
  }

  /**
   * Lets the index of room catch up with which leaves are past their guarantees. It is put off
   * until someone may reclaim, since a leaf at its guarantee crosses it with every release and
   * start.
   */
  public void findBorrowers() {
    holdings.findBorrowers();
  }

  /**
   * Books an allocation as the host describes it, whether or not it fits, with a new demand. Call
   * {@link #guessDevices} before the next search. If it throws, nothing has changed.
   */
  public AllocationState restore(Allocation allocation) {
    return restore(allocation, holdings.nextSerial());
  }

  /** Does the same, and gives it this place among the allocations of the same start time. */
  public AllocationState restore(Allocation allocation, long serial) {
    return restore(allocation, serial, null, Map.of());
  }

  AllocationState restore(
      Allocation allocation,
      long serial,
      @Nullable Integer standIn,
      Map<Integer, List<List<String>>> guessed) {
    Demand demand = demands.open(allocation.workload());
    int overflow = queues.root().used().overflowWith(demand.leastCharge());
    if (overflow >= 0) {
      String resource = ids.name(overflow);
      demand.close();
      throw new IllegalArgumentException(
          "allocation %s: the total %s in use would not fit in 64 bits"
              .formatted(allocation.id(), resource));
    }
    AllocationState base = null;
    for (List<Assignment> part : partsOf(allocation, standIn)) {
      List<Booking> bookings =
          part.stream()
              .map(
                  place ->
                      Booking.described(
                          nodes.stateFor(place.node()),
                          demand,
                          place,
                          guessed.getOrDefault(place.replica(), place.gpuIdsByClaim())))
              .toList();
      Instant stoppingSince =
          allocation
              .stoppingSince()
              .or(
                  () ->
                      part.stream()
                          .map(place -> allocation.stoppingReplicas().get(place.replica()))
                          .filter(Objects::nonNull)
                          .findFirst())
              .orElse(null);
      AllocationState state =
          base != null
              ? base.extendedBy(bookings, stoppingSince)
              : new AllocationState(
                  part.size() == allocation.assignments().size()
                          && allocation.stoppingReplicas().isEmpty()
                      ? allocation
                      : allocation.toBuilder().assignments(part).stoppingReplicas(Map.of()).build(),
                  bookings,
                  serial);
      base = state.base();
      holdings.add(state);
      transaction.emit(new Event.Imposed(state));
      if (state.isStopping()) {
        holdings.announceRoomOf(state);
        transaction.emit(new Event.AllocationChanged(state, false));
      }
    }
    return requireNonNull(base);
  }

  /**
   * Splits an allocation into its minimum and its steps. If it lacks the first, a step stands in:
   * the one given, or else the lowest.
   */
  private static Collection<List<Assignment>> partsOf(
      Allocation allocation, @Nullable Integer standIn) {
    Workload workload = allocation.workload();
    return workload.isElastic()
        ? allocation.assignments().stream()
            .collect(
                Collectors.groupingBy(
                    place -> AllocationState.stepOf(workload, place.replica()),
                    () ->
                        new TreeMap<>(
                            Comparator.comparingInt(
                                (Integer step) -> step.equals(standIn) ? -1 : step)),
                    Collectors.toList()))
            .values()
        : List.of(allocation.assignments());
  }

  /** Returns tentative bookings for assignments, on stand-ins where the nodes are not known. */
  public List<Booking> described(Demand demand, List<Assignment> assignments) {
    return assignments.stream()
        .map(assignment -> Booking.described(nodes.stateFor(assignment.node()), demand, assignment))
        .toList();
  }

  /** Guesses afresh, on the nodes of some holdings, which devices work that names none is on. */
  public void guessDevices(Collection<? extends Holding> changed) {
    changed.stream()
        .<Holding>flatMap(
            holding ->
                holding instanceof AllocationState base
                    ? base.withExtensions().stream()
                    : Stream.of(holding))
        .flatMap(holding -> holding.bookings().stream())
        .map(Booking::node)
        .distinct()
        .filter(NodeState::hasGuesses)
        .toList()
        .forEach(node -> rebook(node, () -> {}));
  }

  /** Replaces an allocation's value with one that differs only in when it stopped or saved. */
  public void update(AllocationState allocation, Allocation value) {
    holdings.update(allocation, value);
  }

  /** Gives an allocation a workload that differs only in its time limit. */
  public void setTimeLimit(AllocationState base, Workload edited) {
    base.demand().setWorkload(edited);
    for (AllocationState part : base.withExtensions()) {
      holdings.update(part, part.value().toBuilder().workload(edited).build());
      part.awaitedBy().forEach(holdings::awaitedChanged);
      holdings.announceRoomOf(part);
    }
  }

  /** Hands a reservation to another demand for the same replicas. The host is told nothing. */
  public void handOver(ReservationState old, Demand owner, boolean lendable) {
    ReservationState room =
        new ReservationState(
            described(owner, Booking.assignments(old.bookings())),
            old.serial,
            old.isByWaiting() ? new ReservationState.Waiting(lendable, old.gathers()) : null,
            old.lastProgress);
    room.awaited.addAll(old.awaited);
    room.provisional.addAll(old.provisional);
    room.stalled = old.stalled;
    holdings.remove(old);
    holdings.add(room);
  }

  /** Records that an allocation is stopping, if it was not. */
  public void markStopping(AllocationState allocation, Instant now) {
    for (AllocationState part : allocation.withExtensions()) {
      if (!part.isStopping()) {
        holdings.update(part, part.value().toBuilder().stoppingSince(now).build());
      }
    }
  }

  /** Frees an allocation's room, with that of its extensions. Its demand stays open. */
  public void release(AllocationState allocation, Instant now) {
    releases++;
    for (AllocationState part : Lists.reverse(allocation.withExtensions())) {
      recordProgress(part, now);
      holdings.remove(part);
      part.bookings().forEach(booking -> tidy(booking.node()));
    }
  }

  /** Frees one booking of an allocation that has others, in its base or its extensions. */
  public void release(Booking booking, Instant now) {
    AllocationState part = (AllocationState) requireNonNull(booking.owner());
    List<Booking> rest = new ArrayList<>(part.bookings());
    rest.remove(booking);
    if (rest.isEmpty() && part.isExtension()) {
      release(part, now);
      return;
    }
    if (rest.isEmpty()) {
      // A base cannot be empty, so it takes over the first step that is left.
      AllocationState heir =
          Collections.min(part.extensions(), Comparator.comparing(Holding::isStopping));
      heir.awaitedBy().forEach(reservation -> holdings.setLoan(reservation, part, Loan.OUTRIGHT));
      holdings.remove(heir);
      rest = heir.bookings().stream().map(Booking::unowned).toList();
      if (heir.isStopping()) {
        markStopping(part, now);
      }
    }
    recordProgress(part, now);
    holdings.setBookings(part, rest);

    tidy(booking.node());
  }

  /**
   * Emits the events of a change to what a workload holds, as when hooks now see it differently.
   */
  public void reconsiderWorkload(String workloadId) {
    ReservationState reservation = reservationOf(workloadId);
    if (reservation != null) {
      reconsider(reservation);
    }
    for (AllocationState attempt : allocations().attemptsOf(workloadId)) {
      attempt.withExtensions().forEach(this::reconsider);
      transaction.emit(new Event.AllocationChanged(attempt, attempt.isStopping()));
    }
  }

  /** Makes all that was done since the last commit final, and returns its steps. */
  public List<Step> commit() {
    List<Step> steps = transaction.commit();
    for (Step step : steps) {
      if (step instanceof Step.Cancel cancel) {
        cancel.reservation().assignments().forEach(place -> nodes.dropIfUnneeded(place.node()));
      }
    }
    return steps;
  }

  private static void recordProgress(AllocationState leaving, Instant now) {
    for (ReservationState reservation : leaving.awaitedBy()) {
      if (reservation.obstacles().contains(leaving)) {
        reservation.lastProgress = now;
      }
    }
  }

  private void reconsider(Holding holding) {
    holdings.announceRoomOf(holding);
    transaction.emit(new Event.Imposed(holding));
    holding.bookings().forEach(booking -> announce(booking.node(), false));
  }

  /** Says that more work may be able to use a node's room than could before. */
  public void announceRoomOn(NodeState node) {
    transaction.emit(new Event.RoomFreed(node));
  }

  private void tidy(NodeState node) {
    if (node.isPresent() && node.hasUnplaced()) {
      rebook(node, () -> {});
    }
    nodes.dropIfUnneeded(node.name());
  }

  private void redefine(NodeState state, @Nullable Node node, long order) {
    state.bookings().stream()
        .map(Booking::owner)
        .filter(AllocationState.class::isInstance)
        .map(owner -> ((AllocationState) owner).base())
        .distinct()
        .forEach(AllocationState::rememberModels);
    rebook(state, () -> nodes.define(state, node, order));
  }

  /** Takes everything off a node, lets the node change, and books it all again. */
  private void rebook(NodeState node, Runnable change) {
    Rebooking rebooking = new Rebooking(node, holdings);
    change.run();
    for (Holding recharged : rebooking.finish()) {
      holdings.announceRoomOf(recharged);
      transaction.emit(new Event.UsageRose(recharged.demand()));
      transaction.emit(new Event.Imposed(recharged));
    }
    announce(node, false);
  }

  private void announce(NodeState changed, boolean labelsOnly) {
    changed.holdingsChanged();
    transaction.emit(new Event.NodeChanged(changed, labelsOnly));
  }
}
