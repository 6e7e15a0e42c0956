package io.gpusched.simulator.outcome;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class TimelineTest {
  @Test
  void eachSpanAveragesItsStepsByTimeAndTheLastStepLastsOn() {
    Timeline timeline = new Timeline();
    timeline.onProgress(Duration.ofSeconds(100), 80, 0);
    timeline.onProgress(Duration.ofSeconds(115), 40, 0);
    timeline.onProgress(Duration.ofMinutes(2), 10, 0);

    assertThat(timeline.averages(4, 10)).containsExactly(80, 60, 10, 10);
    assertThat(timeline.peakPercent()).isEqualTo(80);
  }
}
