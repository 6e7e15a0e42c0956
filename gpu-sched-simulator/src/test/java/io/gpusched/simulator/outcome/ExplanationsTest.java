package io.gpusched.simulator.outcome;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Schedulers;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class ExplanationsTest {
  @Test
  void pastItsBudgetItAsksOnlyAboutNewKindsOfWorkload() {
    Scheduler scheduler = Schedulers.builder().build();
    Explanations twoFresh = new Explanations(5_000_000);
    List<String> asked = new ArrayList<>();

    for (String id : List.of("a", "b", "c", "big", "d")) {
      twoFresh.of(
          Workload.of(id, Request.gpus(id.length())),
          () -> {
            asked.add(id);
            return scheduler.explain(id);
          });
    }

    assertThat(asked).containsExactly("a", "b", "big");
  }
}
