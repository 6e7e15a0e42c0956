package io.gpusched.core.ledger;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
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
    rebook(state, () -> nodes.define(state, node, order));
    return state;
  }

  /** Removes a node. What is booked on it stays, on a stand-in. */
  public void removeNode(NodeState state) {
    rebook(state, () -> nodes.define(state, null, 0));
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
    Demand demand = demands.open(allocation.workload());
    int overflow = queues.root().used().overflowWith(demand.leastCharge());
    if (overflow >= 0) {
      String resource = ids.name(overflow);
      demand.close();
      throw new IllegalArgumentException(
          "allocation %s: the total %s in use would not fit in 64 bits"
              .formatted(allocation.id(), resource));
    }
    AllocationState state =
        new AllocationState(allocation, described(demand, allocation.assignments()), serial);
    holdings.add(state);
    transaction.emit(new Event.Imposed(state));
    if (state.isStopping()) {
      holdings.announceRoomOf(state);
      transaction.emit(new Event.AllocationChanged(state, false));
    }
    return state;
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
        .flatMap(holding -> holding.bookings().stream())
        .map(Booking::node)
        .distinct()
        .filter(node -> node.bookings().stream().anyMatch(Booking::isGuessed))
        .toList()
        .forEach(node -> rebook(node, () -> {}));
  }

  /** Replaces an allocation's value with one that differs only in when it stopped or saved. */
  public void update(AllocationState allocation, Allocation value) {
    holdings.update(allocation, value);
  }

  /** Frees an allocation's room. Its demand stays open. */
  public void release(AllocationState allocation, Instant now) {
    releases++;
    recordProgress(allocation, now);
    holdings.remove(allocation);
    allocation.bookings().forEach(booking -> tidy(booking.node()));
  }

  /** Frees one booking of an allocation that has others. */
  public void release(AllocationState allocation, Booking booking, Instant now) {
    recordProgress(allocation, now);
    holdings.shrink(allocation, booking);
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
    for (AllocationState attempt = allocations().latestOf(workloadId);
        attempt != null;
        attempt = attempt.earlierAttempt) {
      reconsider(attempt);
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

  private void tidy(NodeState node) {
    if (node.isPresent() && node.hasUnplaced()) {
      rebook(node, () -> {});
    }
    nodes.dropIfUnneeded(node.name());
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
