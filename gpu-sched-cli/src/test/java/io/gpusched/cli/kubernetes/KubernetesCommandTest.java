package io.gpusched.cli.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cli.Main;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The command's options. Each run names a kubeconfig that is absent, so none can connect. */
final class KubernetesCommandTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      --policy=packed          | absent: no such file
      --policy=tight           | tight
      --scheduler-name=GPU     | 'GPU'
      --lease-duration=1s      | from 3 to 3600 seconds
      --gang-timeout=soon      | soon
      --listen=9470            | HOST:PORT
      --listen=127.0.0.1:70000 | HOST:PORT
      --queues=absent.yaml     | absent.yaml
      """)
  void badInputIsOneLineAndExitsWithTwo(String option, String words) {
    StringWriter err = new StringWriter();

    int status =
        Main.commandLine()
            .setErr(new PrintWriter(err))
            .execute("kubernetes", "--kubeconfig=" + folder.resolve("absent"), option);

    assertThat(status).isEqualTo(2);
    assertThat(err.toString()).hasLineCount(1).contains(words);
  }

  @Test
  void aFaultyEditOfTheQueuesIsReportedOnceAndAGoodOneApplies() throws IOException {
    Path file = Files.writeString(folder.resolve("queues.yaml"), "queues: [{name: a}]");
    List<String> notes = new ArrayList<>();
    QueueReloader reloader = new QueueReloader(file, notes::add);

    Files.writeString(file, "queues: [{name: a}, {name: a}]");
    reloader.reload();
    assertThat(reloader.reload()).isEqualTo(QueueTree.of(QueueSpec.of("a")));
    assertThat(notes).singleElement().asString().contains("keeping the last good queues");

    Files.writeString(file, "queues: [{name: b}]");
    assertThat(reloader.reload()).isEqualTo(QueueTree.of(QueueSpec.of("b")));
  }
}
