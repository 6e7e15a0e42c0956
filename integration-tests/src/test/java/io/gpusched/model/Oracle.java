package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.audit.Grant;
import io.gpusched.testkit.audit.Promise;
import io.gpusched.testkit.audit.ReservedRoom;
import io.gpusched.testkit.audit.Scene;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The rules that take brute force, or the scheduler's settings, to check. */
final class Oracle {
  private final Host host;

  private Oracle(Host host) {
    this.host = host;
  }

  /** Plays a script under every check, lets all work finish, and expects an empty scheduler. */
  static Host play(Script script) {
    Host host = new Host(script, script.settings());
    Oracle oracle = new Oracle(host);
    return host.onGrant(oracle::checkGrant)
        .afterRound(oracle::checkRound)
        .play(
            () -> {
              host.drain();
              oracle.checkEmpty();
            });
  }

  private void checkGrant(Books books, Grant grant) {
    if (grant.victims().isEmpty() && grant.displaced().isEmpty()) {
      return;
    }
    assertThat(host.script.preemption()).as("preemption is on").isTrue();
    if (haveOverlap(books)) {
      return;
    }
    BruteForce search = new BruteForce(books, grant.preemptor().workload(), grant.time());
    assertThat(search.spare(grant.victims(), grant.displaced()))
        .as("what can be spared by %s", grant.preemptor())
        .isEmpty();
  }

  private void checkRound(List<Decision> round) {
    checkNoStartIsStopped(round);
    Books books = host.books();
    checkSnapshot(books);
    ReservedRoom reserved = new ReservedRoom(List.copyOf(books.promises().values()));
    for (Promise promise : reserved.promises()) {
      boolean mayOverlap = promise.reservation().isByWaiting();
      ReservedRoom company = mayOverlap ? new ReservedRoom(List.of()) : reserved.byPreemption();
      assertThat(company.faultOf(promise, Scene.of(books).without(awaitedBy(promise))))
          .as("why a reservation cannot be honoured, for %s", promise.owner())
          .isEmpty();
      assertThat(promise.waitsFor().isEmpty() && !haveOverlap(books))
          .as("%s waits for nothing", promise.owner())
          .isFalse();
      assertThat(host.script.reserveByWaiting() || !promise.reservation().isByWaiting()).isTrue();
    }
    if (books.isExact() && !haveOverlap(books)) {
      host.scheduler().waiting().stream().filter(this::isDue).forEach(this::checkHasToWait);
    }
    assertThat(host.scheduler().nextWakeUp().filter(time -> !time.isAfter(host.clock.instant())))
        .as("a timer that is already due")
        .isEmpty();
  }

  /** Where reservations overlap, the scheduler may have one wait for more than the books show. */
  private List<AllocationId> awaitedBy(Promise promise) {
    return host.scheduler().snapshot().reservations().stream()
        .filter(reservation -> reservation.workload().id().equals(promise.owner()))
        .flatMap(reservation -> reservation.waitsFor().stream())
        .toList();
  }

  /** The brute force cannot tell which of two reservations on the same room a start would harm. */
  static boolean haveOverlap(Books books) {
    ReservedRoom reserved = new ReservedRoom(List.copyOf(books.promises().values()));
    return reserved.promises().stream()
        .anyMatch(promise -> reserved.faultOf(promise, Scene.of(books)).isPresent());
  }

  /** Only a start that a reservation counts on is announced although it will be preempted. */
  private static void checkNoStartIsStopped(List<Decision> round) {
    Set<AllocationId> started = new HashSet<>();
    for (Decision decision : round) {
      if (decision instanceof Decision.Allocated start
          && !start.isBackfill()
          && !start.isProvisional()) {
        started.add(start.allocation().id());
      } else if (decision instanceof Decision.Reserved reserved) {
        reserved.reservation().waitsFor().forEach(started::remove);
      } else if (decision instanceof Decision.Preempted stop) {
        assertThat(started).as("the starts of this round").doesNotContain(stop.allocation().id());
      }
    }
  }

  private void checkSnapshot(Books books) {
    ClusterSnapshot snapshot = host.scheduler().snapshot();
    Function<Allocation, List<Object>> gist = a -> List.of(a.id(), a.assignments(), a.isStopping());
    assertThat(snapshot.nodes()).isEqualTo(List.copyOf(books.nodes().values()));
    assertThat(snapshot.allocations().stream().map(gist).collect(Collectors.toSet()))
        .isEqualTo(books.allocations().values().stream().map(gist).collect(Collectors.toSet()));
    assertThat(snapshot.reservations().stream().map(Reservation::assignments).toList())
        .isEqualTo(books.promises().values().stream().map(p -> p.holding().assignments()).toList());
  }

  private boolean isDue(Workload workload) {
    return host.books().queues().accepts(workload.queue())
        && isPast(host.history.launchFailedAt, workload.id(), Script.LONGEST_BACKOFF)
        && !isHeldByAFinerRule(workload);
  }

  /**
   * The brute force knows no back-off, and counts less as held for good than the scheduler does.
   */
  private boolean isHeldByAFinerRule(Workload workload) {
    Explanation why = host.scheduler().explain(workload.id());
    return why.reason().equals(Reason.BACKING_OFF)
        || why.reason().equals(Reason.GUARANTEED_TO_OTHERS)
        || (!workload.isPreemptible()
            && why.reason().equals(Reason.AWAITING_RELEASE)
            && !host.books().queues().isAutomatic());
  }

  private void checkHasToWait(Workload workload) {
    Books books = host.books();
    assertThat(new BruteForce(books, workload, host.clock.instant()).start())
        .as("a start for waiting work")
        .isEmpty();
    Promise own = books.promises().get(workload.id());
    Duration delay = books.inherited(workload, QueueSpec::preemptionDelay);
    if (host.script.preemption()
        && (own == null || own.reservation().isByWaiting())
        && isPast(host.history.enteredAt, workload.id(), delay)) {
      Predicate<AllocationId> stoppable =
          id -> isPast(host.history.stopFailedAt, id, BruteForce.VICTIM_TIMEOUT);
      Workload preemptor =
          workload.toBuilder()
              .preemptedBefore(
                  workload.wasPreemptedBefore() || host.history.contested.contains(workload.id()))
              .build();
      assertThat(
              new BruteForce(books, preemptor, host.clock.instant()).plans(stoppable).findFirst())
          .as("a plan for waiting work")
          .isEmpty();
    }
  }

  private <K> boolean isPast(Map<K, Instant> events, K key, Duration time) {
    return History.isPast(events, key, time, host.clock.instant());
  }

  /** With nothing running, the last round has shown that what still waits can never run. */
  private void checkEmpty() {
    Scheduler used = host.scheduler();
    host.scheduler().waiting().forEach(workload -> used.withdraw(workload.id()));
    Scheduler fresh =
        host.script.settings().clock(host.clock).queues(host.books().queues()).build();
    host.books().nodes().values().forEach(fresh::putNode);
    String leaf = host.leaves().get(0);
    assertThat(FreeRoom.of(used, leaf))
        .as("the room once all is released")
        .isEqualTo(FreeRoom.of(fresh, leaf));
    assertThat(used.snapshot()).isEqualTo(fresh.snapshot());
  }
}
