package io.gpusched.testkit.audit;

import static io.gpusched.testkit.audit.Rules.require;
import static io.gpusched.testkit.audit.Rules.requireNone;
import static java.util.Objects.requireNonNull;

import io.gpusched.placement.Reason;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Checks each decision against the books, and then enters it there. */
final class DecisionAudit implements DecisionListener {
  private final Books books;
  private final Arrivals arrivals;
  private final RepairAudit repairs;
  private final BiConsumer<Books, Grant> observer;
  private final Set<AllocationId> idsEverGiven = new HashSet<>();
  private final Set<String> announced = new HashSet<>();

  /**
   * The owners of reservations that have shared room. What those wait for cannot be told exactly,
   * so each has all the work that might have borrowed from it.
   */
  private final Map<String, Set<AllocationId>> overlapping = new HashMap<>();

  // What has been taken from others for the start or reservation that must come next.
  private final List<Decision.Preempted> victims = new ArrayList<>();
  private final Set<ReplicaId> shrunk = new HashSet<>();
  private final List<Promise> displaced = new ArrayList<>();
  private @Nullable Promise replaced;

  /** The workloads that were told to move, and have yet to be given their new room. */
  private final Set<Workload> moving = new HashSet<>();

  DecisionAudit(
      Books books, Arrivals arrivals, RepairAudit repairs, BiConsumer<Books, Grant> observer) {
    this.repairs = repairs;
    this.books = books;
    this.arrivals = arrivals;
    this.observer = observer;
  }

  void check(List<Decision> round) {
    round.forEach(decision -> decision.accept(this));
    require(victims.isEmpty(), "a preemption must come with a reservation", victims);
    require(shrunk.isEmpty(), "a preemption must come with a reservation", shrunk);
    require(moving.isEmpty(), "moved work must have its new room reserved", moving);
    require(displaced.isEmpty(), "only a grant may displace a reservation", displaced);
    Rules.agree("the reservations not yet ended", announced, books.promises().keySet());
  }

  @Override
  public void onAllocated(Decision.Allocated decision) {
    Allocation allocation = decision.allocation();
    Workload workload = decision.workload();
    require(victims.isEmpty(), "a preemption must come with a reservation", victims);
    require(idsEverGiven.add(allocation.id()), "each start needs an id of its own", allocation);
    Promise own = books.promises().get(workload.id());
    require(
        !decision.isFromReservation()
            || (own != null && allocation.assignments().containsAll(own.holding().assignments())),
        "a start from a reservation must be in the reserved room",
        allocation);
    Holding holding = books.holding(workload, allocation.assignments());
    checkIsWanted(holding);
    ReservedRoom kept = ReservedRoom.keptFrom(books, workload, displaced);
    require(
        !decision.isProvisional()
            || (workload.isPreemptible()
                && books.inherited(workload, QueueSpec::minRuntime).isZero()),
        "provisional work must be free to preempt",
        allocation);
    // Reservations by waiting may overlap, so their owners may start in each other's room.
    ReservedRoom closed =
        decision.isProvisional() || own != null
            ? kept.byPreemption()
            : decision.isBackfill() ? closedToBackfill(kept, decision) : kept;
    enter(
        allocation,
        holding,
        kept,
        closed,
        own != null || decision.isProvisional() || decision.isBackfill(),
        decision.time());
    arrivals.started(workload.id());
  }

  @Override
  public void onGrown(Decision.Grown decision) {
    Allocation running = books.allocations().get(decision.allocation().id());
    Workload workload = decision.workload();
    require(
        running != null && !running.isStopping(),
        "only running work may grow",
        decision.allocation());
    List<Assignment> all = new ArrayList<>(requireNonNull(running).assignments());
    all.addAll(decision.added());
    Rules.agree(
        "the replicas after growth",
        decision.allocation().assignments(),
        running.toBuilder().assignments(all).build().assignments());
    Holding holding = books.holding(workload, decision.added());
    require(
        decision.isRepair()
            ? repairs.isAskedFor(holding)
            : Steps.areWhole(workload, decision.added(), false),
        "work grows by whole steps, or by what is to be replaced",
        holding);
    repairs.checkBeside(running, decision.added());
    ReservedRoom kept = ReservedRoom.keptFrom(books, workload, displaced);
    ReservedRoom closed = decision.isRepair() ? kept.byPreemption() : kept;
    enter(decision.allocation(), holding, kept, closed, decision.isRepair(), decision.time());
    repairs.end(workload.id());
  }

  /** Enters new replicas, which may be in room that is kept but not in room that is closed. */
  private void enter(
      Allocation allocation,
      Holding holding,
      ReservedRoom kept,
      ReservedRoom closed,
      boolean mayBorrow,
      Instant time) {
    Scene now = Scene.of(books);
    String owner = allocation.workload().id();
    checkRoom(holding, now, closed);
    checkWindows(allocation, holding, time);
    List<Promise> lenders =
        kept.promises().stream()
            .filter(promise -> !closed.promises().contains(promise))
            .filter(
                promise ->
                    kept.brokenBy(holding, now).anyMatch(promise::equals)
                        || new ReservedRoom(List.of(promise))
                            .brokenBy(holding, now)
                            .findAny()
                            .isPresent())
            .toList();
    grant(holding, books.promises().containsKey(owner), time);
    lenders.forEach(promise -> promise.waitsFor().add(allocation.id()));
    if (mayBorrow) {
      overlapping.values().forEach(borrowers -> borrowers.add(allocation.id()));
    }
    books.unreserve(owner);
    books.put(allocation);
  }

  private void checkWindows(Allocation allocation, Holding added, Instant now) {
    Workload workload = allocation.workload();
    Instant end = workload.timeLimit().map(allocation.startedAt()::plus).orElse(Instant.MAX);
    for (Window window : books.windows.values()) {
      require(
          !window.until().isAfter(now)
              || !end.isAfter(window.from())
              || added.nodes().stream().noneMatch(window.nodes()::contains)
              || window
                  .queue()
                  .filter(queue -> QueueTree.contains(queue, workload.queue()))
                  .isPresent(),
          "work must end before a window on its nodes begins",
          allocation);
    }
  }

  private ReservedRoom closedToBackfill(ReservedRoom kept, Decision start) {
    return new ReservedRoom(
        kept.closedToBackfill(books, start.workload(), start.time()).promises().stream()
            .filter(
                promise ->
                    !promise.reservation().isByWaiting()
                        || !overlapping.containsKey(promise.owner()))
            .toList());
  }

  @Override
  public void onPreempted(Decision.Preempted decision) {
    AllocationId id = decision.allocation().id();
    require(
        books.allocations().containsKey(id)
            && !books.stopping().contains(id)
            && victims.stream().noneMatch(other -> other.allocation().id().equals(id)),
        "a victim must be running",
        decision.allocation());
    victims.add(decision);
  }

  @Override
  public void onShrunk(Decision.Shrunk decision) {
    Allocation live = books.allocations().get(decision.allocation().id());
    for (Assignment place : decision.leaving()) {
      // The rest of a step that lost a replica was entered when the host said so.
      if (live != null
          && !live.isStopping()
          && live.assignments().contains(place)
          && !live.stoppingReplicas().containsKey(place.replica())) {
        shrunk.add(new ReplicaId(live.id(), place.replica()));
      } else {
        require(
            decision.preemptor().equals(decision.workload()), "a victim must be running", place);
      }
    }
  }

  @Override
  public void onRepairFailed(Decision.RepairFailed decision) {
    repairs.failed(decision);
  }

  @Override
  public void onReserved(Decision.Reserved decision) {
    Reservation reservation = decision.reservation();
    Workload workload = decision.workload();
    require(announced.add(workload.id()), "a workload has one reservation at most", reservation);
    require(
        books.allocations().keySet().containsAll(reservation.waitsFor()),
        "a reservation waits for live work only",
        reservation);
    for (Decision.Preempted victim : victims) {
      require(
          victim.preemptor().equals(workload) && !reservation.isByWaiting(),
          "a preemption must come with a reservation",
          victim.allocation());
    }
    Holding holding = books.holding(workload, reservation.assignments());
    if (replaced != null
        && !replaced.reservation().isByWaiting()
        && victims.isEmpty()
        && shrunk.isEmpty()
        && !replaced.holding().workload().equals(workload)
        && replaced.holding().assignments().equals(holding.assignments())) {
      // A moved workload has come back changed, and keeps its room.
      replaced = null;
      books.reserve(reservation);
      return;
    }
    if (!moving.remove(workload) && !repairs.isAskedFor(holding)) {
      checkIsWanted(holding);
    }
    Scene later =
        Scene.of(books)
            .without(
                reservation.waitsFor().stream()
                    .filter(id -> !onlyShrinks(id, reservation))
                    .toList())
            .withoutReplicas(shrunk)
            .withoutReplicas(books.promise(reservation).waitsForReplicas());
    ReservedRoom kept = ReservedRoom.keptFrom(books, workload, displaced);
    boolean wasReserved = replaced != null && replaced.owner().equals(workload.id());
    boolean mayOverlap = reservation.isByWaiting() || wasReserved || repairs.isAskedFor(holding);
    checkRoom(holding, later, mayOverlap ? kept.byPreemption() : kept);
    grant(holding, wasReserved, decision.time());
    reservation.waitsFor().forEach(id -> checkAwaited(reservation, id));
    books.reserve(reservation);
    ReservedRoom all = new ReservedRoom(List.copyOf(books.promises().values()));
    if (!overlapping.isEmpty()
        || all.promises().stream()
            .anyMatch(promise -> all.faultOf(promise, Scene.of(books)).isPresent())) {
      books.promises().keySet().forEach(owner -> overlapping.putIfAbsent(owner, new HashSet<>()));
    }
  }

  private boolean onlyShrinks(AllocationId id, Reservation reservation) {
    Allocation work = requireNonNull(books.allocations().get(id));
    return !reservation.isByWaiting()
        && work.workload().isElastic()
        && !work.isStopping()
        && victims.stream().noneMatch(victim -> victim.allocation().id().equals(id));
  }

  private void checkIsWanted(Holding holding) {
    Workload workload = holding.workload();
    require(arrivals.isWaiting(workload), "only waiting work may be granted room", holding);
    require(!arrivals.isHeld(workload.id()), "held work may not be granted room", holding);
    require(
        Steps.areWhole(workload, holding.assignments(), true),
        "every replica and claim must have its place",
        holding);
  }

  private void checkAwaited(Reservation reservation, AllocationId id) {
    Allocation awaited = requireNonNull(books.allocations().get(id));
    if (!awaited.isStopping()
        && awaited.stoppingReplicas().isEmpty()
        && !reservation.provisional().contains(id)) {
      require(reservation.isByWaiting(), "only waiting may reserve running work's room", awaited);
      Optional<Instant> end = books.limitOf(id);
      require(
          reservation.dueAt().map(due -> end.isPresent() && !end.get().isAfter(due)).orElse(true),
          "the work waited for must end by the due time",
          awaited);
    }
  }

  @Override
  public void onUnreserved(Decision.Unreserved decision) {
    String owner = decision.workload().id();
    require(announced.remove(owner), "a reservation ends once", decision.reservation());
    overlapping.remove(owner);
    Promise promise = books.promises().get(owner);
    if (promise == null) {
      return;
    }
    require(
        !List.of(Reason.STARTED, Reason.WITHDRAWN).contains(decision.reason()),
        "a reservation must end for a true reason",
        decision.reservation());
    if (decision.reason().equals(Reason.DISPLACED)) {
      displaced.add(promise);
    } else {
      replaced = decision.reason().equals(Reason.REPLACED) ? promise : replaced;
      books.unreserve(owner);
    }
  }

  private void checkRoom(Holding holding, Scene scene, ReservedRoom kept) {
    Workload workload = holding.workload();
    require(books.queues().accepts(workload.queue()), "work must be in a leaf", holding);
    require(holding.exact(), "every replica and claim must have its place", holding);
    requireNone(scene.faultOf(holding), "a grant must fit", holding);
    Map<Boolean, List<Promise>> byOverlap =
        kept.promises().stream()
            .collect(Collectors.partitioningBy(other -> overlapping.containsKey(other.owner())));
    Stream<Promise> broken =
        Stream.concat(
            new ReservedRoom(byOverlap.getOrDefault(false, List.of())).brokenBy(holding, scene),
            byOverlap.getOrDefault(true, List.of()).stream()
                .flatMap(
                    other ->
                        new ReservedRoom(List.of(other))
                            .brokenBy(holding, scene.without(possibleBorrowers(other)))));
    requireNone(
        broken
            .findFirst()
            .map(other -> "kept for " + other.holding() + " after " + other.waitsFor()),
        "reserved room must go to no one else",
        holding);
  }

  private Set<AllocationId> possibleBorrowers(Promise promise) {
    Set<AllocationId> borrowers = requireNonNull(overlapping.get(promise.owner()));
    borrowers.retainAll(books.allocations().keySet());
    return borrowers;
  }

  private void grant(Holding preemptor, boolean wasReserved, Instant time) {
    List<AllocationId> ids = victims.stream().map(victim -> victim.allocation().id()).toList();
    Grant grant =
        new Grant(
            preemptor,
            ids,
            List.copyOf(displaced),
            wasReserved,
            time,
            Set.copyOf(shrunk),
            victims.stream().anyMatch(Decision.Preempted::isMove));
    if (!ids.isEmpty() || !displaced.isEmpty() || !shrunk.isEmpty()) {
      checkTaking(grant);
    }
    observer.accept(books, grant);
    for (AllocationId id : ids) {
      Allocation victim = requireNonNull(books.allocations().get(id));
      books.put(victim.toBuilder().stoppingSince(time).build());
      books.rememberVictim(victim.workload().id());
      repairs.end(victim.workload().id());
      if (grant.isMove()) {
        moving.add(victim.workload());
      }
    }
    for (ReplicaId replica : shrunk) {
      Allocation victim = requireNonNull(books.allocations().get(replica.allocation()));
      Map<Integer, Instant> stopping = new HashMap<>(victim.stoppingReplicas());
      stopping.put(replica.number(), time);
      books.put(victim.toBuilder().stoppingReplicas(stopping).build());
    }
    shrunk.clear();
    for (Promise promise : displaced) {
      books.unreserve(promise.owner());
      books.rememberVictim(promise.owner());
    }
    victims.clear();
    displaced.clear();
    replaced = null;
  }

  private void checkTaking(Grant grant) {
    Workload preemptor = grant.preemptor().workload();
    Duration delay = books.inherited(preemptor, QueueSpec::preemptionDelay);
    require(
        delay.isZero()
            || books.isAllocated(preemptor.id())
            || !arrivals.submittedAt(preemptor).plus(delay).isAfter(grant.time()),
        "a preemptor must wait for its preemption delay",
        grant.preemptor());
    if (books.isExact()) {
      requireNone(
          new VictimRules(books, grant).fault(), "victims must be allowed", grant.preemptor());
    }
  }
}
