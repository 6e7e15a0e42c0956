package io.gpusched.kubernetes;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Reading a kubeconfig. Nothing here makes a connection. */
final class ConnectionsTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      kind: Config                                    | names no server
      contexts: [{name: a, context: {cluster: b}}] | names no server
      users: [{token: secret                                            | not a valid kubeconfig
      """)
  void aFileThatNamesNoServerIsRefusedWithoutBeingQuoted(String text, String words)
      throws IOException {
    Path file = Files.writeString(folder.resolve("config"), "current-context: a\n" + text);

    assertThatThrownBy(() -> Connections.config(file))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(words)
        .hasMessageNotContaining("secret");
  }

  @Test
  void aMissingFileIsNamed() {
    assertThatThrownBy(() -> Connections.config(folder.resolve("absent")))
        .hasMessageContaining("absent: no such file");
  }

  @Test
  void settingsOutOfRangeAreRefusedAtOnce() {
    KubernetesScheduler.Builder builder = KubernetesScheduler.builder();

    assertThatThrownBy(() -> builder.schedulerName("GPU/sched"))
        .hasMessageContaining("'GPU/sched'");
    assertThatThrownBy(() -> builder.leaseDuration(Duration.ofSeconds(1)))
        .hasMessageContaining("from 3 to 3600 seconds");
    assertThatThrownBy(() -> builder.victimTimeout(Duration.ofSeconds(-1)))
        .hasMessageContaining("victimTimeout");
  }
}
