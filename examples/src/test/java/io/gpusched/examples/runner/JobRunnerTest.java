package io.gpusched.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.examples.Transcript;
import io.gpusched.testkit.FakeDeviceSource;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(120)
class JobRunnerTest {
  /** Prints the id of a child that ignores SIGTERM, and waits for it, on the first attempt only. */
  private static final String STUBBORN =
      "[ $JOB_ATTEMPT -gt 1 ] || { trap '' TERM; sleep 100 & echo child $!; wait; }";

  private final Transcript transcript = new Transcript();
  private final FakeDeviceSource gpus = FakeDeviceSource.of(2, "H100", "80Gi");
  @TempDir Path folder;
  private JobQueue queue;

  @BeforeEach
  void openQueue() throws IOException {
    queue = new JobQueue(gpus, folder, Duration.ofMillis(300), transcript.out());
  }

  @AfterEach
  void closeQueue() {
    queue.close();
  }

  private ProcessHandle awaitChild() throws InterruptedException {
    while (true) {
      for (String line : transcript.lines()) {
        if (line.matches("job-1 \\| child \\d+")) {
          return ProcessHandle.of(Long.parseLong(line.replaceAll(".* ", ""))).orElseThrow();
        }
      }
      Thread.sleep(10);
    }
  }

  private int runAll(String lines) throws IOException {
    return JobRunner.runAll(queue, new BufferedReader(new StringReader(lines)), transcript.out());
  }

  @Test
  void theDemonstrationPreemptsAndEndsByItself() throws Exception {
    assertThat(Transcript.ofMain(JobRunner.class))
        .containsSubsequence(
            "job-1 stopping: preempted by workload job-2",
            "job-2 | urgent on GPU-fake-0",
            "job-1 | training on GPU-fake-0,GPU-fake-1",
            "job-1 exited with 0");
  }

  @Test
  void aVictimThatIgnoresTheSignalIsKilledWithItsChildren() throws Exception {
    CompletableFuture<Integer> low = queue.add(ShellJob.parse("1 2 " + STUBBORN));
    ProcessHandle child = awaitChild();

    assertThat(queue.add(ShellJob.parse("9 0.5 exit 7")).get()).isEqualTo(7);

    assertThat(ProcessTree.isRunning(child)).isFalse();
    assertThat(low.get()).isZero();
  }

  @Test
  void aJobWhoseGpuFailsMovesToAnother() throws Exception {
    CompletableFuture<Integer> job = queue.add(ShellJob.parse("1 1 " + STUBBORN));
    awaitChild();
    gpus.fail("GPU-fake-0", "XID 79");
    assertThat(job.get()).isZero();
    assertThat(transcript.lines())
        .containsSubsequence("job-1 starts on [GPU-fake-0]", "job-1 starts on [GPU-fake-1]");
  }

  @Test
  void closingLeavesNoProcessBehind() throws Exception {
    CompletableFuture<Integer> job = queue.add(ShellJob.parse("1 10Gi " + STUBBORN));
    ProcessHandle child = awaitChild();
    queue.close();
    assertThat(ProcessTree.isRunning(child)).isFalse();
    assertThat(job.get()).isEqualTo(JobQueue.STOPPED);
  }

  @Test
  void aJobWhoseThreadIsInterruptedIsGoneBeforeItsGpusAreGivenAway() throws Exception {
    PrintStream interrupting =
        new PrintStream(transcript.out(), true, UTF_8) {
          @Override
          public void println(String line) {
            super.println(line);
            if (line.startsWith("job-1 stopping")) {
              Thread.currentThread().interrupt();
            }
          }
        };
    try (JobQueue interrupted =
        new JobQueue(gpus, folder.resolve("other"), Duration.ofMillis(300), interrupting)) {
      CompletableFuture<Integer> low = interrupted.add(ShellJob.parse("1 2 " + STUBBORN));
      ProcessHandle child = awaitChild();
      assertThat(low).isNotDone();

      assertThat(interrupted.add(ShellJob.parse("9 2 true")).get()).isZero();

      assertThat(ProcessTree.isRunning(child)).isFalse();
    }
  }

  @Test
  void afterAKillTheNextRunnerPicksUpWhatRunsAndWhatWaitsAndRunsEachJobOnce() throws Exception {
    String state = folder.resolve("state").toString();
    Path jobs =
        Files.writeString(
            folder.resolve("jobs"),
            """
            1 1 echo long >>%1$s/ran; echo up; until [ -e %1$s/end-long ]; do sleep 0.02; done; echo done
            1 1 echo short >>%1$s/ran; echo up; until [ -e %1$s/end-short ]; do sleep 0.02; done; exit 3
            1 2 echo last >>%1$s/ran
            """
                .formatted(folder));
    Process first = Transcript.start(JobRunner.class, "--state", state, jobs.toString());
    try {
      assertThat(
              first
                  .inputReader()
                  .lines()
                  .filter(line -> line.endsWith("| up") || line.startsWith("job-3 queued"))
                  .limit(3))
          .hasSize(3);
      first.destroyForcibly().waitFor();
      Files.createFile(folder.resolve("end-short"));

      Process second = Transcript.start(JobRunner.class, "--state", state);
      List<String> lines = new ArrayList<>();
      for (String line = ""; line != null; line = second.inputReader().readLine()) {
        lines.add(line);
        if (line.startsWith("job-1 still runs")) {
          Files.createFile(folder.resolve("end-long"));
        }
      }

      assertThat(lines)
          .contains("job-2 exited with 3")
          .containsSubsequence("job-1 | done", "job-1 exited with 0", "job-3 exited with 0");
      assertThat(second.waitFor()).isEqualTo(1);
      assertThat(Files.readAllLines(folder.resolve("ran")))
          .containsExactlyInAnyOrder("long", "short", "last");
    } finally {
      first.destroyForcibly();
    }
  }

  @Test
  void aJobThatASignalFromOutsideStopsStartsAfresh() throws Exception {
    CompletableFuture<Integer> job =
        queue.add(ShellJob.parse("1 1 [ $JOB_ATTEMPT -gt 1 ] || { kill $PPID; exit 143; }"));
    assertThat(job.get()).isZero();
  }

  @Test
  void aFailedJobFailsTheRun() throws Exception {
    assertThat(runAll("# comment\n\n1 1 true\n")).isZero();
    assertThat(runAll("1 1 false\n1 0 true\n")).isEqualTo(1);
  }

  @Test
  void aBadLineIsNamedAndTheOthersRun() throws Exception {
    assertThat(runAll("train.sh\n1 many true\n1 3 true\n1 1 true\n")).isEqualTo(2);
    assertThat(transcript.lines())
        .map(line -> line.replaceFirst(": .*", ""))
        .containsSubsequence("line 1", "line 2", "line 3", "job-2 exited with 0");
  }
}
