package io.gpusched.examples.planner;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.examples.Transcript;
import org.junit.jupiter.api.Test;

class PlannerOnlyTest {
  @Test
  void theBudgetSparesTheCheaperVictimsAndNoRoomIsPromisedTwice() throws Exception {
    assertThat(Transcript.ofMain(PlannerOnly.class))
        .map(line -> line.replaceFirst(": .*", ""))
        .containsExactly(
            "release gets host-b after evicting [render]",
            "hotfix gets host-a after evicting [crawl]",
            "report waits");
  }
}
