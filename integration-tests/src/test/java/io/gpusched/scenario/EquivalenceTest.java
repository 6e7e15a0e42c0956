package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.job;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.FitTest;
import io.gpusched.placement.Reason;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Of waiters that are alike only the first is tried, and those that differ are never taken for it.
 */
class EquivalenceTest {
  private static final Constraints ALONE = Constraints.builder().maxPerNode(1).build();

  private final List<String> asked = new ArrayList<>();
  private final Set<String> allowed = new HashSet<>();

  /** Lets only the allowed workloads fit, and says that the others are alike. */
  private final FitTest keyed =
      new FitTest() {
        @Override
        public boolean fits(FitTest.Context context) {
          asked.add(context.workload().id());
          return allowed.contains(context.workload().id());
        }

        @Override
        public Object equivalenceKey(Workload workload) {
          return allowed.contains(workload.id());
        }
      };

  private static Workload.Builder inGroup(String group, String id) {
    return job(id, 1).constraints(ALONE.toBuilder().group(group).build());
  }

  @Test
  void aWorkloadWhoseIdNamesAFullGroupHoldsNoOtherBack() {
    for (Constraints constraints : List.of(ALONE, Constraints.none())) {
      Host host = Host.of(1, 4).run(inGroup("a", "x"));
      assertThat(
              host.submit(
                  job("a", 1).constraints(constraints), job("b", 1).constraints(constraints)))
          .containsExactly("start b");
    }
  }

  @Test
  void norDoesItIfTheGroupIsNamedOnlyOnceBothWait() {
    Host host = Host.of(1, 2).run(job("full", 2));
    host.submit(job("a", 1), job("b", 1));
    host.submit(inGroup("a", "x").priority(1).mayPreempt(false));
    assertThat(host.release("full")).containsExactly("start x", "start b");
  }

  @Test
  void aHookIsAskedAboutOneOfThoseThatItTreatsAlike() {
    Host host = Host.of(firstFit().reserveByWaiting(false).fitTest(keyed), 1, 2);
    assertThat(host.submit(100, job("w", 1))).isEmpty();
    assertThat(asked).containsExactly("w1");
  }

  @Test
  void aHookThatSaysNothingIsAskedAboutEach() {
    Host host = Host.of(firstFit().fitTest(test -> test.workload().id().equals("w3")), 1, 2);
    assertThat(host.submit(5, job("w", 1))).containsExactly("start w3");
  }

  @Test
  void aWorkloadWhoseKeyCannotBeHadIsServedAsOneOfAKind() {
    VictimVeto keyless =
        new VictimVeto() {
          @Override
          public boolean vetoes(VictimVeto.Context context) {
            return false;
          }

          @Override
          public Object equivalenceKey(Workload preemptor) {
            return requireNonNull(preemptor.labels().get("team"));
          }
        };
    Host host = Host.of(firstFit().victimVeto(keyless), 1, 1);
    host.submit(job("too-large", 2).label("team", "a"));
    assertThat(host.submit(2, job("w", 1))).containsExactly("start w1");
    assertThat(host.release("w1")).containsExactly("start w2");
  }

  @Test
  void reconsideringOneWaiterTriesNoOther() {
    Host host = Host.of(firstFit().reserveByWaiting(false).fitTest(keyed), 1, 2);
    host.submit(100, job("w", 1));
    asked.clear();
    allowed.add("w50");
    host.scheduler.reconsiderWorkload("w50");
    assertThat(host.schedule()).containsExactly("start w50");
    assertThat(asked).containsExactly("w50");
  }

  @Test
  void reconsideringARunningWorkloadRetriesThoseThatItKeptOut() {
    VictimVeto veto = set -> !allowed.contains(set.victims().get(0).workload().id());
    Host host = Host.of(firstFit().victimVeto(veto), 1, 1).run(job("low", 1));
    assertThat(host.submit(job("high", 1).priority(1))).isEmpty();
    allowed.add("low");
    host.scheduler.reconsiderWorkload("low");
    assertThat(host.schedule()).containsExactly("stop low", "reserve high");
  }

  @Test
  void aWaiterThatWasForbiddenToPreemptKeepsItsPlaceAndHoldsNoOtherBack() {
    Host host = Host.of(1, 1).run(job("low", 1));
    Stream.of("first", "second")
        .forEach(id -> host.scheduler.submit(job(id, 1).priority(1).build()));
    host.scheduler.forbidPreemption("first");
    assertThat(host.schedule()).containsExactly("stop low", "reserve second");
    assertThat(host.whyNoVictims("first")).isEqualTo(Reason.MAY_NOT_PREEMPT);
  }
}
