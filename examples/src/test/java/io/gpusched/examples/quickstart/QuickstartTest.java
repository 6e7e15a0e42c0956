package io.gpusched.examples.quickstart;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.examples.Transcript;
import org.junit.jupiter.api.Test;

class QuickstartTest {
  @Test
  void theUrgentJobStartsOnceItsOneVictimIsReleased() throws Exception {
    assertThat(Transcript.ofMain(Quickstart.class))
        .map(line -> line.replaceFirst("( on |: ).*", ""))
        .containsExactly(
            "start sweep",
            "start notebook",
            "stop sweep for train",
            "why train waits",
            "start train");
  }
}
