package io.gpusched.core.ledger;

import static com.google.common.base.Preconditions.checkState;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Who holds what, on devices, nodes and queues.
 *
 * <p>Searches change it through its {@link Transaction}, and leave it as it was. The methods here
 * commit what a search has found or the host has reported. They run no user code, and check all
 * they need before they change anything.
 */
public final class Ledger {
  private static final int MAX_CACHED_SHAPES = 8192;

  private final ResourceIds ids = new ResourceIds();
  private final NodeTable nodes = new NodeTable(ids);
  private final QueueTable queues = new QueueTable(ids);
  private final Transaction transaction = new Transaction();
  private final RunningIndex running = new RunningIndex();
  private final Openings openings = new Openings();
  private final Map<Shape.Key, Shape> shapes = new HashMap<>();
  private final Map<AllocationId, Grant> grants = new LinkedHashMap<>();
  private final Map<String, Grant> latestGrants = new HashMap<>();
  private final Set<Grant> stopping = new TreeSet<>(Holding.OLDEST_FIRST);
  private final Map<String, Reserve> reserves = new LinkedHashMap<>();
  private long serial;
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

  public Transaction transaction() {
    return transaction;
  }

  public RunningIndex running() {
    return running;
  }

  public Openings openings() {
    return openings;
  }

  /** Returns the grants, oldest first. This and the next two are views, not to be changed. */
  public Collection<Grant> grants() {
    return grants.values();
  }

  public Collection<Grant> stopping() {
    return stopping;
  }

  public Collection<Reserve> reserves() {
    return reserves.values();
  }

  public @Nullable Grant grant(AllocationId id) {
    return grants.get(id);
  }

  public @Nullable Grant latestGrantOf(String workloadId) {
    return latestGrants.get(workloadId);
  }

  public @Nullable Reserve reserveOf(String workloadId) {
    return reserves.isEmpty() ? null : reserves.get(workloadId);
  }

  /** Returns the workload in the form that this ledger reads. */
  public Demand demand(Workload workload) {
    List<Request> replicas = workload.replicas();
    boolean uniform = true;
    for (int replica = 1; uniform && replica < replicas.size(); replica++) {
      uniform = replicas.get(replica).equals(replicas.get(0));
    }
    if (shapes.size() > MAX_CACHED_SHAPES) {
      shapes.clear();
    }
    Constraints constraints = workload.constraints();
    Shape[] compiled = new Shape[uniform ? 1 : replicas.size()];
    for (int replica = 0; replica < compiled.length; replica++) {
      Shape.Key key =
          new Shape.Key(
              replicas.get(replica), constraints.gpuModels(), constraints.isMultiProcess());
      compiled[replica] = shapes.computeIfAbsent(key, absent -> new Shape(absent, ids));
    }
    return new Demand(workload, compiled, queues);
  }

  /** Adds a node or replaces its namesake, and returns its state. */
  public NodeState putNode(Node node) {
    nodes.checkRoomFor(node);
    NodeState state = nodes.stateFor(node.name());
    redefine(state, node);
    return state;
  }

  /** Removes a node. What is booked on it stays, on a stand-in. */
  public void removeNode(NodeState state) {
    redefine(state, null);
    nodes.dropIfUnneeded(state);
  }

  public void setQueues(QueueTree tree) {
    queues.replace(tree);
    running.clear();
    grants.values().forEach(running::add);
    Iterables.concat(grants.values(), reserves.values())
        .forEach(holding -> holding.demand().leaf().charge(holding, 1));
  }

  /** Commits the tentative bookings of an allocation, which must not be booked at the time. */
  public Grant allocate(Allocation allocation, List<Booking> bookings) {
    Grant grant = new Grant(allocation, bookings, serial++);
    grants.put(allocation.id(), grant);
    grant.earlierStart = latestGrants.put(allocation.workload().id(), grant);
    index(grant);
    enter(grant);
    return grant;
  }

  /**
   * Books an allocation as the host describes it, whether or not it fits. Call {@link
   * #guessDevices} before the next search.
   */
  public Grant restore(Allocation allocation) {
    Demand demand = demand(allocation.workload());
    int overflow = queues.root().used().overflowWith(demand.leastCharge());
    if (overflow >= 0) {
      throw new IllegalArgumentException(
          "allocation "
              + allocation.id()
              + ": the total "
              + ids.name(overflow)
              + " in use would not fit in 64 bits");
    }
    return allocate(allocation, described(demand, allocation.assignments()));
  }

  /** Returns tentative bookings for assignments, on stand-ins where the nodes are not known. */
  public List<Booking> described(Demand demand, List<Assignment> assignments) {
    return assignments.stream()
        .map(assignment -> Booking.described(nodes.stateFor(assignment.node()), demand, assignment))
        .toList();
  }

  /**
   * Guesses afresh, on the nodes of some holdings, which devices are used by work that names none.
   */
  public void guessDevices(Collection<? extends Holding> holdings) {
    holdings.stream()
        .flatMap(holding -> holding.bookings().stream())
        .map(Booking::node)
        .distinct()
        .filter(node -> node.bookings().stream().anyMatch(Booking::isGuessed))
        .toList()
        .forEach(node -> new Rebooking(node).finish());
  }

  /** Replaces a grant's allocation with one that differs only in its times. */
  public void update(Grant grant, Allocation allocation) {
    if (allocation.isStopping() == grant.isStopping()) {
      grant.setAllocation(allocation);
      return;
    }
    unindex(grant);
    grant.demand().leaf().charge(grant, -1);
    grant.setAllocation(allocation);
    grant.demand().leaf().charge(grant, 1);
    index(grant);
    openings.addNodesOf(grant);
  }

  /** Returns how many grants have been released so far. */
  public long releases() {
    return releases;
  }

  public void release(Grant grant) {
    releases++;
    grants.remove(grant.allocation().id());
    forgetStart(grant);
    unindex(grant);
    for (Reserve reserve : grant.waiters()) {
      reserve.awaited.remove(grant);
      openings.addNodesOf(reserve); // It may have gained a due time, and so be open to backfill.
    }
    grant.markReleased();
    leave(grant);
  }

  /** Releases one booking of a grant that has others. */
  public void release(Grant grant, Booking booking) {
    grant.demand().leaf().charge(grant, -1);
    grant.setBookings(grant.bookings().stream().filter(other -> !other.equals(booking)).toList());
    grant.setAllocation(
        grant.allocation().toBuilder().assignments(Booking.assignments(grant.bookings())).build());
    grant.demand().leaf().charge(grant, 1);
    booking.node().remove(booking);
    tidy(booking.node());
  }

  /** Commits tentative bookings as a reservation. */
  public Reserve reserve(
      List<Booking> bookings, Collection<Grant> awaited, boolean byWaiting, Instant now) {
    Reserve reserve = new Reserve(bookings, serial++, byWaiting, now);
    reserve.awaited.addAll(awaited);
    awaited.forEach(grant -> grant.addWaiter(reserve));
    reserves.put(reserve.workload().id(), reserve);
    enter(reserve);
    awaited.forEach(this::waitersChanged);
    return reserve;
  }

  /** Lets a reservation wait for one more grant: one that has borrowed its room. */
  public void await(Reserve reserve, Grant grant) {
    reserve.awaited.add(grant);
    grant.addWaiter(reserve);
    waitersChanged(grant);
  }

  public void unreserve(Reserve reserve) {
    reserves.remove(reserve.workload().id());
    reserve.awaited.forEach(grant -> grant.removeWaiter(reserve));
    leave(reserve);
    reserve.awaited.forEach(this::waitersChanged);
  }

  /** What is held beside a grant depends on how many wait for it, wherever their own room is. */
  private void waitersChanged(Grant grant) {
    openings.addNodesOf(grant);
    grant.demand().leaf().forgetHeld();
    grant.bookings().forEach(booking -> booking.node().refreshHeld());
  }

  private void redefine(NodeState state, @Nullable Node node) {
    Rebooking rebooking = new Rebooking(state);
    nodes.define(state, node);
    rebooking.finish();
  }

  private void enter(Holding holding) {
    checkState(transaction.mark() == 0, "a trial is open");
    for (Booking booking : holding.bookings()) {
      booking.setOwner(holding);
      booking.node().add(booking);
    }
    holding.demand().leaf().charge(holding, 1);
  }

  private void leave(Holding holding) {
    checkState(transaction.mark() == 0, "a trial is open");
    holding.demand().leaf().charge(holding, -1);
    for (Booking booking : holding.bookings()) {
      booking.node().remove(booking);
    }
    for (Booking booking : holding.bookings()) {
      tidy(booking.node());
    }
  }

  private void tidy(NodeState node) {
    openings.add(node);
    if (node.isPresent() && node.hasUnplaced()) {
      new Rebooking(node).finish();
    }
    nodes.dropIfUnneeded(node);
  }

  private void index(Grant grant) {
    running.add(grant);
    if (grant.isStopping()) {
      stopping.add(grant);
    }
  }

  private void unindex(Grant grant) {
    running.remove(grant);
    if (grant.isStopping()) {
      stopping.remove(grant);
    }
  }

  private void forgetStart(Grant grant) {
    String id = grant.workload().id();
    Grant later = requireNonNull(latestGrants.get(id));
    if (later.equals(grant)) {
      latestGrants.compute(id, (key, latest) -> grant.earlierStart);
      return;
    }
    while (!grant.equals(later.earlierStart)) {
      later = requireNonNull(later.earlierStart);
    }
    later.earlierStart = grant.earlierStart;
  }
}
