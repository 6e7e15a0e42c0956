package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.PreemptionPlanners;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.audit.Grant;
import io.gpusched.testkit.audit.Holding;
import io.gpusched.testkit.audit.Promise;
import io.gpusched.testkit.audit.ReservedRoom;
import io.gpusched.testkit.audit.Scene;
import io.gpusched.testkit.audit.VictimRules;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class PlannerAgainstBruteForceTest {
  private static final PreemptionPlanner PLANNER =
      PreemptionPlanners.builder().victimTimeout(BruteForce.VICTIM_TIMEOUT).build();

  @Provide
  Arbitrary<List<FilledCluster>> clusters() {
    return FilledCluster.arbitrary(3, 9).list().ofSize(5);
  }

  @Provide
  Arbitrary<List<FilledCluster>> largeClusters() {
    return FilledCluster.arbitrary(10, 40).list().ofSize(2);
  }

  @Property(seed = "5")
  void onASmallClusterTheCheapestOfAllPlansIsFound(
      @ForAll("clusters") List<FilledCluster> clusters) {
    clusters.forEach(PlannerAgainstBruteForceTest::check);
  }

  @Property(seed = "9")
  void withTooManyVictimsToTryEverySetAPlanIsStillAllowedAndMinimal(
      @ForAll("largeClusters") List<FilledCluster> clusters) {
    clusters.forEach(PlannerAgainstBruteForceTest::checkLarge);
  }

  @Property(seed = "10")
  void hundredsOfUselessCandidatesHideNoPlanForOneReplica(
      @ForAll("clusters") List<FilledCluster> clusters) {
    clusters.forEach(PlannerAgainstBruteForceTest::checkAmongBystanders);
  }

  /** Where a maximum also has to be met, or a gang placed, the search is only a good try. */
  static void checkAmongBystanders(FilledCluster cluster) {
    Instant now = cluster.snapshot().time();
    cluster.checkEachPlan(
        (state, preemptor) -> PLANNER.plan(withBystanders(state, preemptor), preemptor),
        (books, plan) -> {
          Workload preemptor = plan.workload();
          if (preemptor.replicas().size() == 1
              && books.queuesOf(preemptor).stream()
                  .allMatch(path -> books.queue(path).max().asMap().isEmpty())) {
            checkBest(books, plan, now);
          } else if (plan.isFeasible()) {
            checkFeasible(books, plan, now);
          }
        });
  }

  /** Adds work that the preemptor may take, but that holds nothing. */
  private static ClusterSnapshot withBystanders(ClusterSnapshot state, Workload preemptor) {
    ClusterSnapshot.Builder crowded = state.toBuilder();
    Workload.Builder idle =
        Workload.builder("idle").queue(preemptor.queue()).priority(-1).replica(Request.gpus(0));
    for (int i = 0; i < 260; i++) {
      Workload workload = idle.id("idle" + i).build();
      crowded.allocation(
          Allocation.builder(AllocationId.of(workload.id()), workload, Instant.EPOCH)
              .assignment(Assignment.of(0, "elsewhere" + i % 10))
              .build());
    }
    return crowded.build();
  }

  static void checkLarge(FilledCluster cluster) {
    cluster.checkEachPlan(
        PLANNER::plan,
        (books, plan) -> {
          if (plan.isFeasible()) {
            checkFeasible(books, plan, cluster.snapshot().time());
          }
        });
  }

  static void check(FilledCluster cluster) {
    cluster.checkEachPlan(
        PLANNER::plan, (books, plan) -> checkBest(books, plan, cluster.snapshot().time()));
  }

  private static void checkBest(Books books, Plan plan, Instant now) {
    BruteForce search = new BruteForce(books, plan.workload(), now);
    if (search.start().isPresent()) {
      assertThat(plan.allocation()).as("a start on free room").isPresent();
      assertThat(plan.displaced()).isEmpty();
    }
    if (plan.isFeasible()) {
      Price price = Price.of(books, checkFeasible(books, plan, now));
      boolean oneBorrower = borrowers(books, plan.workload()) < 2;
      assertThat(
              search
                  .plans(id -> true)
                  .filter(
                      other ->
                          oneBorrower
                              ? Price.of(books, other).beats(price)
                              : Price.of(books, other).topPriority < price.topPriority)
                  .findFirst())
          .as("a plan that is cheaper than %s", plan.victims())
          .isEmpty();
    } else {
      assertThat(search.plans(id -> true).findFirst())
          .as("a plan that was missed, for %s", plan.whyNot())
          .isEmpty();
    }
  }

  /**
   * Where several leaves borrow, the choice among them comes before lost work. Scenarios test that.
   */
  private static long borrowers(Books books, Workload preemptor) {
    String name =
        preemptor.replicas().stream().allMatch(replica -> replica.claims().isEmpty())
            ? Resources.CPU
            : Resources.GPU;
    return books.allocations().values().stream()
        .map(allocation -> allocation.workload().queue())
        .distinct()
        .filter(
            queue ->
                !queue.equals(preemptor.queue())
                    && books.usage(queue).get(name) > books.queue(queue).guaranteed().get(name))
        .count();
  }

  private static Grant checkFeasible(Books books, Plan plan, Instant now) {
    Holding preemptor = books.holding(plan.workload(), plan.assignments());
    List<AllocationId> victims = plan.victims().stream().map(Allocation::id).toList();
    List<Promise> displaced =
        plan.displaced().stream().map(room -> books.promises().get(room.workload().id())).toList();
    List<AllocationId> awaited = plan.reservation().map(Reservation::waitsFor).orElse(List.of());
    Scene scene = Scene.of(books).without(awaited);

    assertThat(scene.faultOf(preemptor)).as("why it does not fit as %s", preemptor).isEmpty();
    assertThat(ReservedRoom.keptFrom(books, plan.workload(), displaced).brokenBy(preemptor, scene))
        .as("reservations broken by %s", preemptor)
        .isEmpty();
    assertThat(awaited).containsAll(victims);
    assertThat(awaited).allMatch(id -> victims.contains(id) || books.stopping().contains(id));
    Grant grant = new Grant(preemptor, victims, displaced, false, now);
    assertThat(new VictimRules(books, grant).fault())
        .as("what is not allowed in %s", grant)
        .isEmpty();
    assertThat(new BruteForce(books, plan.workload(), now).spare(victims, displaced))
        .as("what can be spared in %s", grant)
        .isEmpty();
    return grant;
  }

  private record Price(long topPriority, long lostGpuMillisSeconds, int victims) {
    static Price of(Books books, Grant plan) {
      long top = Long.MIN_VALUE;
      long lost = 0;
      for (AllocationId id : plan.victims()) {
        Allocation victim = books.allocations().get(id);
        top = Math.max(top, victim.workload().priority());
        lost +=
            books.holding(id).charge().gpuMillis()
                * Duration.between(victim.startedAt(), plan.time()).toSeconds();
      }
      return new Price(top, lost, plan.victims().size());
    }

    boolean beats(Price other) {
      return Comparator.comparingLong(Price::topPriority)
              .thenComparingLong(Price::lostGpuMillisSeconds)
              .thenComparingInt(Price::victims)
              .compare(this, other)
          < 0;
    }
  }
}
