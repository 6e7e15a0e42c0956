package io.gpusched.kubernetes.model;

import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.policy.v1.PodDisruptionBudget;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The forecast of the Eviction API's answer. */
final class BudgetTest {
  private static final PodView READY = view("ready", "Running", "True");
  private static final PodView ALSO_READY = view("also", "Running", "True");

  @Test
  void victimsAndEvictionsUnderWayShareWhatIsAllowed() {
    List<Budget> one = List.of(budget("{observedGeneration: 2, disruptionsAllowed: 1}"));

    assertThat(Budget.refuse(one, List.of(READY), List.of())).isFalse();
    assertThat(Budget.refuse(one, List.of(READY, ALSO_READY), List.of())).isTrue();
    assertThat(Budget.refuse(one, List.of(READY), List.of(ALSO_READY))).isTrue();
  }

  @Test
  void aStaleStatusOrASecondBudgetRefuses() {
    Budget generous = budget("{observedGeneration: 2, disruptionsAllowed: 9}");

    assertThat(
            Budget.refuse(
                List.of(budget("{observedGeneration: 1, disruptionsAllowed: 9}")),
                List.of(READY),
                List.of()))
        .isTrue();
    assertThat(Budget.refuse(List.of(generous, generous), List.of(READY), List.of())).isTrue();
  }

  @ParameterizedTest
  @CsvSource({"Pending, 0, false", "Running, 1, false", "Running, 0, true"})
  void aPendingPodIsFreeAndAnUnreadyOneIsIfTheRestAreHealthy(
      String phase, int healthy, boolean refused) {
    Budget budget =
        budget("{observedGeneration: 2, desiredHealthy: 1, currentHealthy: " + healthy + "}");

    assertThat(Budget.refuse(List.of(budget), List.of(view("p", phase, "False")), List.of()))
        .isEqualTo(refused);
  }

  private static PodView view(String name, String phase, String ready) {
    return PodView.of(
        pod(
            name,
            1,
            "status: {phase: %s, conditions: [{type: Ready, status: '%s'}]}"
                .formatted(phase, ready)),
        true);
  }

  private static Budget budget(String status) {
    String yaml =
        "metadata: {namespace: default, generation: 2}\nspec: {selector: {}}\nstatus: " + status;
    return Budget.of(new KubernetesSerialization().unmarshal(yaml, PodDisruptionBudget.class));
  }
}
