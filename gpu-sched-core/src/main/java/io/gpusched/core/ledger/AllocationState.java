package io.gpusched.core.ledger;

import com.google.common.collect.Comparators;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The room of an allocation that runs or is stopping.
 *
 * <p>An elastic allocation is several of these: a <i>base</i> for its minimum, and an
 * <i>extension</i> for each step above that. So a search for victims takes a step as it would a
 * small workload. Whatever lifts, stops or releases a base does the same to its extensions.
 */
public final class AllocationState extends Holding {
  /** Whether a reservation has waited in vain for it to end. */
  public boolean hasStalledAReservation;

  /** Up to when the GPU time of a base and its extensions is counted, or null for its start. */
  public @Nullable Instant meteredUntil;

  private @Nullable Instant endsAt;
  private Allocation value;
  private boolean stopping;
  private List<ReservationState> awaitedBy = List.of();
  Instant shieldedUntil = Instant.MIN;
  boolean released;

  /**
   * Whether it was started in the open round and no reservation has named it. The host need then
   * never hear of it.
   */
  boolean tentative;

  /** An earlier attempt of the same workload that is still live, which only a restore can bring. */
  @Nullable AllocationState earlierAttempt;

  /** Whether a replica has finished by itself, after which the workload is given no more. */
  public boolean isWindingDown;

  private final @Nullable AllocationState base;

  /** The GPU models of replicas that have lost their devices, by request. */
  Map<Request, String> formerModels = Map.of();

  /** By their first replica. */
  final NavigableMap<Integer, AllocationState> extensions;

  AllocationState(Allocation value, List<Booking> bookings, long serial) {
    this(value, bookings, serial, null, -1);
  }

  private AllocationState(
      Allocation value,
      List<Booking> bookings,
      long serial,
      @Nullable AllocationState base,
      int firstReplica) {
    super(bookings, value.startedAt(), serial, firstReplica);
    this.value = value;
    this.base = base;
    stopping = value.isStopping();
    endsAt = workload().timeLimit().map(value.startedAt()::plus).orElse(null);
    extensions =
        base == null && workload().isElastic() ? new TreeMap<>() : Collections.emptyNavigableMap();
  }

  /** Returns an extension of this for replicas of one step, which is not yet in the ledger. */
  AllocationState extendedBy(List<Booking> step, @Nullable Instant stoppingSince) {
    Allocation.Builder part =
        Allocation.builder(value.id(), workload(), value.startedAt())
            .assignments(Booking.assignments(step));
    return new AllocationState(
        (stoppingSince == null ? part : part.stoppingSince(stoppingSince)).build(),
        step,
        serial,
        this,
        stepOf(workload(), step.get(0).replica()));
  }

  /** Returns the number at which a replica's step begins, or -1 if it is within the minimum. */
  static int stepOf(Workload workload, int replica) {
    ReplicaGroup group = workload.replicaGroups().get(workload.groupIndexOf(replica));
    int above = replica - group.first() - group.min();
    return above < 0 ? -1 : replica - above % group.step();
  }

  /** Returns its own replicas alone, in the host's form. */
  public Allocation value() {
    return value;
  }

  /** Returns the allocation as the host sees it, with its base and all extensions. */
  public Allocation whole() {
    if (base != null || extensions.isEmpty()) {
      return base == null ? value : base.whole();
    }
    Allocation.Builder whole = value.toBuilder();
    Map<Integer, Instant> leaving = new HashMap<>();
    for (AllocationState extension : extensions()) {
      for (Assignment assignment : extension.value.assignments()) {
        whole.assignment(assignment);
        extension
            .value
            .stoppingSince()
            .ifPresent(since -> leaving.put(assignment.replica(), since));
      }
    }
    return whole.stoppingReplicas(stopping ? Map.of() : leaving).build();
  }

  /** Returns its base if it is an extension, and otherwise itself. */
  public AllocationState base() {
    return base == null ? this : base;
  }

  public boolean isExtension() {
    return base != null;
  }

  /** Returns its extensions in the order of their replicas. Callers must not change the view. */
  public Collection<AllocationState> extensions() {
    return extensions.values();
  }

  /** Returns itself and then its extensions. */
  public List<AllocationState> withExtensions() {
    return extensions.isEmpty()
        ? List.of(this)
        : ImmutableList.<AllocationState>builder().add(this).addAll(extensions()).build();
  }

  /** Returns the booking of a replica, in this base or one of its extensions, or null. */
  public @Nullable Booking bookingOf(int replica) {
    AllocationState part = extensions.getOrDefault(stepOf(workload(), replica), this);
    return Iterables.find(part.bookings(), booking -> booking.replica() == replica, null);
  }

  @Override
  public Iterable<Booking> allBookings() {
    return extensions.isEmpty()
        ? bookings()
        : Iterables.concat(Lists.transform(withExtensions(), Holding::bookings));
  }

  /** Returns the GPU model of each kind of replica that this base has or had devices for. */
  Map<Request, String> models() {
    Map<Request, String> models = new HashMap<>(formerModels);
    for (Booking booking : allBookings()) {
      for (int device : booking.devices()) {
        models.put(booking.shape().request(), booking.node().gpu(device).model().orElse(""));
      }
    }
    return models;
  }

  /** Call it before a replica loses its devices, so that a replacement gets the same model. */
  public void rememberModels() {
    if (workload().replicas().size() > 1) {
      formerModels = models();
    }
  }

  public boolean hasOneReplica() {
    return extensions.isEmpty() && bookings().size() == 1;
  }

  public boolean hasStep(int firstReplica) {
    return extensions.containsKey(firstReplica);
  }

  /** Returns the replicas of the minimum that this base lacks, ascending. */
  public int[] missingReplicas() {
    Set<Integer> held = new HashSet<>();
    bookings().forEach(booking -> held.add(booking.replica()));
    return IntStream.range(0, demand().size())
        .map(demand()::replica)
        .filter(replica -> !held.contains(replica))
        .toArray();
  }

  @Override
  public boolean isLifted() {
    return lifted || (base != null && base.lifted);
  }

  @Override
  public boolean isSurplus() {
    return base != null && !stopping && workload().isPreemptible();
  }

  @Override
  public boolean isStopping() {
    return stopping;
  }

  public boolean isReleased() {
    return released;
  }

  /** Returns whether the host has yet to hear of it. */
  public boolean isTentative() {
    return tentative;
  }

  /** Returns when it will have overstayed, or null if it is not stopping. */
  public @Nullable Instant overdueAt(Duration timeout) {
    if (base != null && base.stopping) {
      return base.overdueAt(timeout);
    }
    return stopping ? value.stoppingSince().orElseThrow().plus(timeout) : null;
  }

  /** Returns whether it was told to stop so long ago that its room is no longer counted on. */
  public boolean isOverdue(Instant now, Duration timeout) {
    Instant overdueAt = overdueAt(timeout);
    return overdueAt != null && !overdueAt.isAfter(now);
  }

  /** Returns when its time limit ends it, or null if it has none. */
  public @Nullable Instant endsAt() {
    return endsAt;
  }

  /** Returns the reservations that wait for it, oldest first. */
  public List<ReservationState> awaitedBy() {
    return awaitedBy;
  }

  /** Returns the time before which it is not chosen as a victim. */
  public Instant preemptibleFrom() {
    Duration minRuntime = demand().leaf().minRuntime();
    return minRuntime.isZero()
        ? shieldedUntil
        : Comparators.max(shieldedUntil, value.startedAt().plus(minRuntime));
  }

  public void shieldUntil(Instant time) {
    shieldedUntil = time;
  }

  @Override
  public long tier() {
    return stopping ? NO_VICTIM : isSurplus() ? SURPLUS : super.tier();
  }

  @Override
  public boolean isSettled() {
    return !stopping && !isSurplus();
  }

  @Override
  boolean concernsReservations() {
    return !awaitedBy.isEmpty();
  }

  void setValue(Allocation newValue) {
    value = newValue;
    endsAt = newValue.workload().timeLimit().map(newValue.startedAt()::plus).orElse(null);
    stopping = newValue.isStopping();
  }

  void setAwaitedBy(ReservationState reservation, boolean awaited) {
    List<ReservationState> all = new ArrayList<>(awaitedBy);
    all.remove(reservation);
    if (awaited) {
      all.add(reservation);
      all.sort(OLDEST_FIRST); // A rollback adds one again, and must not change the order.
    }
    awaitedBy = List.copyOf(all);
  }
}
