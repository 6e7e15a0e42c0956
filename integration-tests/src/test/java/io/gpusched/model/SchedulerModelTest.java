package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** Random scripts that mix every operation. Each try takes a hundred steps. */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class SchedulerModelTest {
  private static final int SCRIPT_STEPS = 100;

  @Provide
  Arbitrary<Script> scripts() {
    return Script.arbitrary(SCRIPT_STEPS);
  }

  @Property(seed = "1")
  void everyRuleHoldsAfterEachStep(@ForAll("scripts") Script script) {
    script.verify(Oracle::play);
  }

  @Property(seed = "2")
  void theSameCallsGiveTheSameDecisionsWhateverIsAskedBetweenThem(
      @ForAll("scripts") Script script) {
    script.verify(SchedulerModelTest::compareWithCuriousHost);
  }

  @Property(seed = "3")
  void theIndexedSearchAgreesWithAScanOfEveryNode(@ForAll("scripts") Script script) {
    script.verify(SchedulerModelTest::compareWithScan);
  }

  @Property(seed = "4")
  void passingOverWorkThatCannotStartChangesNoDecision(@ForAll("scripts") Script script) {
    script.verify(SchedulerModelTest::compareWithReconsidering);
  }

  static void compareWithCuriousHost(Script script) {
    Host curious = new Host(script, script.settings());
    curious.afterStep(
        () -> {
          Scheduler scheduler = curious.scheduler();
          for (Workload workload : curious.scheduler().waiting()) {
            scheduler.explain(workload.id());
            scheduler.preview(workload);
            scheduler.preview(workload.toBuilder().id("urgent").priority(9).build());
          }
          scheduler.snapshot();
          scheduler.queueStats();
        });
    assertSameDecisions(curious);
  }

  /** A policy that the scheduler does not recognize has to be asked about every node. */
  @SuppressWarnings("UnnecessaryMethodReference") // Hiding the policy's type is the point.
  static void compareWithScan(Script script) {
    Policy policy = Policies.named(script.policy());
    Schedulers.Builder scanning =
        script.settings().nodePolicy(policy::scoreNode).devicePolicy(policy::scoreDevice);
    assertSameDecisions(new Host(script, scanning));
  }

  static void compareWithReconsidering(Script script) {
    Host doubting = new Host(script, script.settings());
    assertSameDecisions(doubting.afterStep(() -> doubting.scheduler().reconsider()));
  }

  private static void assertSameDecisions(Host other) {
    Host plain = new Host(other.script, other.script.settings()).play(() -> {});
    other
        .wakingWith(plain)
        .play(() -> assertThat(other.journal.decisions()).isEqualTo(plain.journal.decisions()));
  }
}
