package io.gpusched.model;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.io.json.SchedulerJson;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.audit.Grant;
import io.gpusched.testkit.audit.ReplicaId;
import io.gpusched.testkit.audit.Steps;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.ShrinkingMode;

/** Random histories of elastic work, repairs, moves, MIG and racks, beside a brute-force search. */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class TrainingModelTest {
  private static final int STEPS = 60;
  private static final int ROUNDS_TO_SETTLE = 200;

  @Property(seed = "1")
  void everyRuleHoldsNothingCanBeSparedAndAllSettles(@ForAll long seed) {
    TrainingHost host = new TrainingHost(seed, TrainingModelTest::checkGrant);
    try {
      for (int step = 0; step < STEPS; step++) {
        host.step();
        checkRacks(host, host.schedule());
        checkRound(host);
      }
      settle(host);
      checkEmpty(host);
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(e + "\nafter\n" + String.join("\n", host.journal), e);
    }
  }

  @Property(seed = "2")
  void questionsAndNeedlessTriesChangeNoDecision(@ForAll long seed) {
    TrainingHost plain = new TrainingHost(seed, (books, grant) -> {});
    TrainingHost curious = new TrainingHost(seed, (books, grant) -> {});
    for (int step = 0; step < STEPS; step++) {
      plain.step();
      plain.schedule();
      curious.step();
      for (Workload workload : curious.scheduler.waiting()) {
        curious.scheduler.preview(workload);
        curious.scheduler.preview(workload.toBuilder().id("urgent").priority(9).build());
      }
      curious
          .scheduler
          .books()
          .allocations()
          .values()
          .forEach(work -> curious.scheduler.explain(work.workload().id()));
      curious.scheduler.reconsider();
      curious.schedule();
      assertThat(String.join("\n", curious.journal)).isEqualTo(String.join("\n", plain.journal));
    }
  }

  @Property(seed = "3")
  void savingAndLoadingChangesNoDecisionAndEveryRuleHoldsUnderEditsAndWindows(@ForAll long seed) {
    TrainingHost host =
        new TrainingHost(
            seed,
            (books, grant) -> {},
            settings -> Twins.of(settings, SchedulerJson.create(), seed));
    Operator operator = new Operator(host.scheduler, seed, host.journal::add);
    try {
      for (int step = 0; step < STEPS; step++) {
        operator.step();
        host.step();
        host.schedule();
      }
      assertThat(host.scheduler.gpuTime()).allMatch(time -> time.gpuHours() >= 0);
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(e + "\nafter\n" + String.join("\n", host.journal), e);
    }
  }

  private static void checkGrant(Books books, Grant grant) {
    Workload workload = grant.preemptor().workload();
    // The brute force places no replacement, and cannot tell whose room a start harms.
    if ((grant.victims().isEmpty() && grant.shrunk().isEmpty())
        || books.allocations().values().stream().anyMatch(work -> work.workload().equals(workload))
        || Oracle.haveOverlap(books)) {
      return;
    }
    BruteForce search = new BruteForce(books, workload, grant.time());
    if (!grant.isMove() || books.queues().isAutomatic()) {
      assertThat(search.withoutReplicas(grant.shrunk()).spare(grant.victims(), grant.displaced()))
          .as("what can be spared by %s", grant.preemptor())
          .isEmpty();
    }
    for (ReplicaId replica : grant.shrunk()) {
      List<Integer> step =
          Steps.stepOf(books.holding(replica.allocation()).workload(), replica.number());
      List<ReplicaId> others =
          grant.shrunk().stream()
              .filter(
                  other ->
                      !other.allocation().equals(replica.allocation())
                          || !step.contains(other.number()))
              .toList();
      assertThat(search.withoutReplicas(others).roomWithout(grant.victims(), grant.displaced()))
          .as("room for %s that spares %s", workload.id(), replica)
          .isEmpty();
    }
  }

  /** A gang that has just started on two racks had no room in one. */
  private static void checkRacks(TrainingHost host, List<Decision> round) {
    Books books = host.scheduler.books();
    // Stopping work and other decisions make the room after a round differ from that before it.
    if (host.scheduler.snapshot().topology().levels().isEmpty()
        || !books.queues().isAutomatic()
        || !books.promises().isEmpty()
        || books.allocations().values().stream()
            .anyMatch(work -> work.isStopping() || !work.stoppingReplicas().isEmpty())
        || round.size() != 1
        || !(round.get(0) instanceof Decision.Allocated started)
        || started.isFromReservation()) {
      return;
    }
    Allocation gang = started.allocation();
    long racks =
        gang.assignments().stream()
            .map(place -> requireNonNull(books.nodes().get(place.node())).labels().get("rack"))
            .distinct()
            .count();
    // The smallest MIG instances come before racks.
    boolean mayTakeInstances =
        gang.workload().replicas().stream()
            .flatMap(replica -> replica.claims().stream())
            .anyMatch(GpuClaim::namesMemory);
    if (racks > 1 && !gang.workload().isElastic() && !mayTakeInstances) {
      Workload inOneRack =
          gang.workload().toBuilder()
              .constraints(Constraints.builder().sameLabel("rack").build())
              .build();
      assertThat(
              new BruteForce(books, inOneRack, host.clock.instant())
                  .roomWithout(List.of(gang.id()), List.of()))
          .as("one rack for %s", gang)
          .isEmpty();
    }
  }

  private static void checkRound(TrainingHost host) {
    Books books = host.scheduler.books();
    Function<Allocation, List<Object>> gist =
        work ->
            List.of(
                work.id(),
                work.assignments(),
                work.isStopping(),
                work.isStopping() ? Set.of() : work.stoppingReplicas().keySet());
    ClusterSnapshot snapshot = host.scheduler.snapshot();
    assertThat(snapshot.allocations().stream().map(gist))
        .containsExactlyInAnyOrderElementsOf(
            books.allocations().values().stream().map(gist).toList());
    assertThat(host.scheduler.nextWakeUp().filter(time -> !time.isAfter(host.clock.instant())))
        .as("a timer that is already due")
        .isEmpty();
    if (!books.isExact() || Oracle.haveOverlap(books)) {
      return;
    }
    for (Workload waiter : host.scheduler.waiting()) {
      Reason why = host.scheduler.explain(waiter.id()).reason();
      assertThat(why).as("why %s waits", waiter.id()).isNotEqualTo(Reason.READY);
      if (why.equals(Reason.NO_ROOM) || why.equals(Reason.NEVER_FITS)) {
        assertThat(new BruteForce(books, waiter, host.clock.instant()).start())
            .as("a start for %s", waiter.id())
            .isEmpty();
      }
    }
  }

  /**
   * With no work coming or ending, the host only does as it is told, until nothing runs
   * differently.
   */
  private static void settle(TrainingHost host) {
    for (int round = 0, quiet = 0; quiet < 20; round++) {
      assertThat(round).as("the rounds that it takes to settle").isLessThan(ROUNDS_TO_SETTLE);
      List.copyOf(host.scheduler.books().allocations().values()).forEach(host::obey);
      boolean changed =
          host.schedule().stream()
              .anyMatch(
                  decision ->
                      !(decision instanceof Decision.Reserved
                          || decision instanceof Decision.Unreserved));
      quiet = changed ? 0 : quiet + 1;
      host.clock.advance(TrainingHost.MINUTE.multipliedBy(changed ? 0 : 7));
    }
  }

  private static void checkEmpty(TrainingHost host) {
    Scheduler used = host.scheduler;
    host.scheduler.waiting().forEach(workload -> used.withdraw(workload.id()));
    used.reconcile(Set.of());
    host.clock.advance(Duration.ofHours(1));
    host.schedule();
    assertThat(used.snapshot()).isEqualTo(host.fresh().snapshot());
    assertThat(FreeRoom.of(used, "a")).isEqualTo(FreeRoom.of(host.fresh(), "a"));
  }
}
