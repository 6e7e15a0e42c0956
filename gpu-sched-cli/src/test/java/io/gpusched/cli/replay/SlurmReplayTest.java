package io.gpusched.cli.replay;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

class SlurmReplayTest {
  private static final Path SAMPLES = Path.of("..", "examples", "replay");

  @TempDir Path folder;

  private static Replay sample(Object... options) {
    Stream<Object> files =
        Stream.of(
            "--slurm-jobs",
            SAMPLES.resolve("slurm-jobs.txt"),
            "--slurm-nodes",
            SAMPLES.resolve("slurm-nodes.txt"),
            "--queues",
            SAMPLES.resolve("queues.yaml"));
    return Replay.run(Stream.concat(files, Stream.of(options)).toArray());
  }

  @Test
  void theSummaryTheJsonAndThePageSetRecordedWaitsBesideOurs() throws IOException {
    Path page = folder.resolve("report.html");

    JsonNode json = sample("--json --report", page).json();

    assertThat(json.at("/skippedRows/still-pending").intValue()).isOne();
    assertThat(json.at("/comparison/workloads").intValue()).isEqualTo(12);
    assertThat(json.at("/comparison/recorded/meanWaitSeconds").intValue()).isEqualTo(7600);
    assertThat(json.at("/comparison/replayed/meanWaitSeconds").intValue()).isEqualTo(1550);
    assertThat(json.at("/queues/batch/comparison/recorded/maxWaitSeconds").intValue())
        .isEqualTo(6 * 3600);
    assertThat(json.at("/models/t4/workloads").intValue()).isEqualTo(2);
    assertThat(sample().succeeded().out())
        .contains("Rows skipped: 1 still-pending, 1 ended-before-starting")
        .containsPattern("recorded +2h 06m");
    assertThat(page)
        .content()
        .containsSubsequence(
            "What would we gain?",
            "25m 50s, against 2h 06m as recorded",
            "The mean would fall for",
            "80% less",
            "By size",
            "By GPU model",
            "By queue",
            "By user",
            "guaranteed 16")
        .doesNotContain("NaN", "Infinity");
  }

  @Test
  void thePageGivesItsSettingsAndWarningsAndClaimsNoGainFromRefusals() throws IOException {
    Path page = folder.resolve("report.html");
    String jobs =
        """
        JobID|Submit|Start|Elapsed|AllocTRES
        1|1772440000|1772440000|01:00:00|gres/gpu=4
        2|1772440000|1772443600|01:00:00|gres/gpu=1
        """;
    Replay replay =
        Replay.run(
            "--slurm-jobs", Files.writeString(folder.resolve("jobs"), jobs),
            "--slurm-nodes",
                Files.writeString(
                    folder.resolve("nodes"), "NODELIST CPUS MEMORY GRES\nn 1 1 gpu:3"),
            "--no-preemption --policy packed --grace 1m --report", page);

    String doubt = "no gain: the replay refused workloads with 80.00% of the GPU-hours";
    assertThat(replay.out()).contains(doubt);
    assertThat(page)
        .content()
        .contains(doubt, "--policy packed --grace 1m --no-preemption", "names no partitions")
        .doesNotContain("What would we gain?", "% less");
  }

  @Test
  void nothingIsComparedWithTheRecordInAFillOrUnderAnotherLoad() {
    Path page = folder.resolve("report.html");

    assertThat(
            sample("--json --mode fill --inflate 2 --seed 3 --report", page)
                .json()
                .has("comparison"))
        .isFalse();
    assertThat(page).content().contains("as the cluster fills").doesNotContain("recorded");
    assertThat(sample("--json --mode fill").json().has("comparison")).isFalse();
    assertThat(sample("--json --inflate 2").json().has("comparison")).isFalse();
  }

  @Test
  void withoutARecordThePageComparesWithBackfillAndFoldsItsLongLists() throws IOException {
    Path page = folder.resolve("report.html");
    String jobs =
        IntStream.range(0, 30)
            .mapToObj(i -> "j%1$d,1,60,q%1$d,u%1$d".formatted(i))
            .collect(joining("\n", "name,gpus,duration,queue,user\n", ""));

    Replay.run(
            "--nodes", Files.writeString(folder.resolve("nodes.csv"), "name,gpus\nn,8"),
            "--workloads", Files.writeString(folder.resolve("jobs.csv"), jobs),
            "--report", page)
        .succeeded();

    assertThat(page)
        .content()
        .contains(
            "under EASY backfill", "Show 18 more queues", "Show 18 more users", "<th>u9</th>");
  }

  @Test
  void theTwoFilesGoTogetherAndWithNoOthers() {
    assertThat(Replay.run("--slurm-jobs j").refusal()).contains("go together");
    assertThat(sample("--nodes n").refusal()).contains("take the place of");
  }
}
