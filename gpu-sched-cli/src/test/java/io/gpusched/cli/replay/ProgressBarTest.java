package io.gpusched.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;

class ProgressBarTest {
  @Test
  void theBarStaysOnOneLineAndWipesItself() {
    StringWriter terminal = new StringWriter();

    new ProgressBar(new PrintWriter(terminal), "packed", 1500).close();

    assertThat(terminal.toString())
        .contains("packed", "0 of 1,500")
        .doesNotContain("\n")
        .endsWith("\r\u001b[K");
  }
}
