package io.gpusched.io.slurm;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmJobsTest extends SlurmFiles {
  private static Duration minutes(long count) {
    return Duration.ofMinutes(count);
  }

  private static List<String> ids(SlurmHistory history) {
    return history.trace().jobs().stream().map(job -> job.workload().id()).toList();
  }

  @Test
  void aJobArrivesWhenItIsEligibleAndRunsForItsElapsedTime() {
    List<TraceJob> jobs =
        history(
                """
                JobID|User|Account|Submit|Eligible|Start|End|Elapsed|AllocTRES
                7_1|u1|vision|@09:00|@09:30|@09:40|@11:00|00:50:00|cpu=2,gres/gpu=1,mem=62.50G
                8|u2|root|@09:10|Unknown|@09:10|@09:20|10:00|cpu=1
                """)
            .trace()
            .jobs();

    Request request = Request.builder().cpu("2").memory("64000Mi").gpus(1).build();
    assertThat(jobs.get(1))
        .isEqualTo(
            TraceJob.of(Workload.builder("7_1").user("u1").queue("vision").replica(request).build())
                .submittedAt(minutes(20))
                .lasting(minutes(50))
                .withRecordedWait(minutes(10)));
    assertThat(jobs.get(0).workload().queue()).isEqualTo("default");
    assertThat(jobs.get(0).duration()).contains(minutes(10));
  }

  @Test
  void skippedRowsAreCountedByCause() {
    SlurmHistory history =
        history(
            """
            JobID|Partition|Submit|Start|End|Elapsed|Timelimit|State|NodeList|AllocTRES
            1|all|@09:00|@09:00|Unknown|00:05:00|01:00:00|RUNNING|gpu01|gres/gpu=1
            1.batch||@09:00|@09:00|@09:10|00:10:00||COMPLETED|gpu01|gres/gpu=1
            1.0||@09:00|@09:00|@09:10|00:10:00||COMPLETED|gpu01|gres/gpu=1
            2_[1-9:2%2]|all,train|@09:00|Unknown|Unknown|00:00:00|Partition_Limit|PENDING|None assigned|
            3_[1,4,...|all|@09:00|Unknown|Unknown|00:00:00|UNLIMITED|PENDING|None assigned|
            4|all|@09:00|None|@09:05|00:00:00|01:00:00|CANCELLED by 0|None assigned|
            5|all|@09:00|@09:05|@09:05|00:00:00|01:00:00|CANCELLED by 0|None assigned|
            6|gone|@09:00|@09:00|@09:10|00:10:00|01:00:00|COMPLETED|x1|cpu=1
            7|all|@09:00|@09:00|Unknown|300-00:00:00|01:00:00|RUNNING|gpu01|cpu=1
            8|all|@09:00|@09:00|@09:10|00:10:00|01:00:00|COMPLETED|gpu01|gres/shard=1
            JobID|Partition|Submit|Start|End|Elapsed|Timelimit|State|NodeList|AllocTRES
            1|all|@09:00|@09:00|@09:10|00:10:00|01:00:00|COMPLETED|gpu01|gres/gpu=1
            """);

    assertThat(history.trace().jobs())
        .extracting(TraceJob::duration)
        .containsExactly(Optional.of(minutes(10)));
    assertThat(history.skippedRows())
        .isEqualTo(
            Map.of(
                "job-step",
                2,
                "still-pending",
                2,
                "ended-before-starting",
                2,
                "unknown-partition",
                1,
                "runaway-job",
                1,
                "unknown-gres",
                1,
                "listed-twice",
                1));
  }

  @Test
  void eachRunOfARequeuedJobIsReplayedAndOneThatStillRunsLastsUntilTheFileEnds() {
    SlurmHistory history =
        history(
            """
            JobID|Submit|Start|End|State|AllocTRES
            9|@09:30|@09:40|Unknown|RUNNING|gres/gpu=1
            9|@09:00|@09:00|@09:30|REQUEUED|gres/gpu=1
            10|@09:45|@09:45|@10:00|FAILED|gres/gpu=1
            """);

    assertThat(ids(history)).containsExactly("9", "9#2", "10");
    assertThat(history.trace().jobs().get(1).duration()).contains(minutes(20));
    assertThat(warnings).anyMatch(text -> text.contains("still running"));
  }

  @Test
  void componentsOfAHeterogeneousJobAreOneGangIfTheyShareAPartition() {
    SlurmHistory history =
        history(
            """
            JobID|Partition|Submit|Start|End|NodeList|AllocTRES
            5+0|all|@09:00|@09:00|@10:00|gpu[01-02]|gres/gpu=8
            5+1|all|@09:00|@09:00|@10:00|old1|cpu=4
            7+0|train|@09:00|@09:00|@10:00|gpu03|gres/gpu=4
            7+1|all|@09:00|@09:00|@10:00|sh1|cpu=4
            """);

    assertThat(ids(history)).containsExactly("5", "7+0", "7+1");
    assertThat(history.trace().jobs().get(0).workload().replicas())
        .extracting(Request::gpuMillis)
        .containsExactly(4000L, 4000L, 0L);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gpu01        | gres/gpu:a100=2,gres/gpu=2          | 2000
          gpu01        | gres/gpu:a100=2                     | 2000
          gpu01        | gres/gpumem=80G,gres/gpuutil=99     | 0
          gpu[01-02]   | gres/gpu=5,node=2                   | 3000 2000
          gpu01,old1   | gres/gpu=5,node=2                   | 4000 1000
          ''           | gres/gpu=2,node=3                   | 1000 1000 0
          sh1          | gres/shard:t4=1,gres/shard=1        | 333
          sh1          | gres/shard=6                        | 2000
          old1         | gres/mps=50                         | 250
          old1         | gres/gpu=2                          | 1000
          """)
  void gpusAreCountedOnceAndSpreadAsTheNodesAllow(String nodes, String tres, String millis) {
    Workload workload = job("NodeList|AllocTRES", nodes + "|" + tres).workload();

    assertThat(
            workload.replicas().stream()
                .map(replica -> "" + replica.gpuMillis())
                .collect(joining(" ")))
        .isEqualTo(millis);
    assertThat(workload.constraints().maxPerNode().isPresent()).isEqualTo(millis.contains(" "));
  }

  @Test
  void aMigTypeIsAProfileAndAGpuOfNoTypeAmongInstancesIsAnyDevice() {
    assertThat(
            job("NodeList|AllocTRES", "mig1|gres/gpu:nvidia_a100_1g.10gb=1,gres/gpu=1")
                .workload()
                .replicas())
        .containsExactly(Request.of(GpuClaim.mig("1g.10gb")));
    assertThat(job("NodeList|AllocTRES", "mig1|gres/gpu=2").workload().replicas())
        .containsExactly(Request.of(GpuClaim.devices(2)));
  }

  @Test
  void aJobIsHeldToTheModelThatItAskedForAndNotToTheOneThatItGot() {
    String got = "|gres/gpu:a100=1,gres/gpu=1";

    assertThat(job("ReqTRES|AllocTRES", "gres/gpu=1" + got).workload().constraints().gpuModels())
        .isEmpty();
    assertThat(
            job("ReqTRES|AllocTRES", "gres/gpu:a100=1" + got).workload().constraints().gpuModels())
        .containsExactly("a100");
    assertThat(job("Partition|AllocTRES", "all" + got).workload().constraints().gpuModels())
        .containsExactly("a100");
  }

  @ParameterizedTest
  @CsvSource({
    "gpu01, gres/gpu=1,      a100, records none",
    "gpu01, gres/gpu:a10=1,  a100, another type now",
    "old1,  gres/gpu:k80=1,  '',   another type now"
  })
  void aJobKeepsToItsNodesModelWhereTheRecordHasNoneOrAnOldName(
      String node, String tres, String model, String warning) {
    Workload workload =
        job("Partition|NodeList|ReqTRES|AllocTRES", String.join("|", "all", node, tres, tres))
            .workload();

    assertThat(String.join(",", workload.constraints().gpuModels())).isEqualTo(model);
    assertThat(warnings).anyMatch(text -> text.contains(warning));
  }

  @ParameterizedTest
  @CsvSource({"renamed, gpu01, partition/train", "train, old1, partition/all"})
  void aJobFollowsNodesThatHaveLeftItsPartition(String partition, String node, String label) {
    Workload workload =
        job("Partition|NodeList|AllocTRES", partition + "|" + node + "|cpu=1").workload();

    assertThat(workload.constraints().nodeLabels()).containsOnlyKeys(label);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu=32", "mem=500G", "gres/gpu=3"})
  void jobsThatSlurmStartedOnAFullNodeGetAWarning(String tres) {
    history(
        """
        JobID|Submit|Start|End|NodeList|AllocTRES
        1|@09:00|@09:00|@10:00|gpu01|TAKEN
        2|@09:00|@10:00|@11:00|gpu01|TAKEN
        3|@09:00|@10:30|@11:00|gpu01|TAKEN
        4|@09:00|@10:30|@11:00|gpu02|TAKEN
        """
            .replace("TAKEN", tres));

    assertThat(warnings).anyMatch(text -> text.matches(".*on a full node.*: 1, such as '3'"));
  }

  @Test
  void aJobKeepsToThePartitionAndTheFeaturesThatItRanWith() {
    assertThat(
            job("Partition|NodeList|AllocTRES|Constraints", "train,all|old1|cpu=1|ib|slow")
                .workload()
                .constraints()
                .nodeLabels())
        .containsOnlyKeys("partition/all", "feature/slow");
  }

  @ParameterizedTest
  @CsvSource({"UNLIMITED,", "Partition_Limit,", "'',", "1-00:00:00,1440", "90,90", "00:59:00,60"})
  void aTimeLimitIsNeverShorterThanTheRun(String limit, @Nullable Long expected) {
    assertThat(
            job("Timelimit|AllocTRES", limit + "|cpu=1")
                .workload()
                .timeLimit()
                .map(Duration::toMinutes))
        .isEqualTo(Optional.ofNullable(expected));
  }

  @ParameterizedTest
  @CsvSource({"1500M,1500", "1500,1500", "1.50G,1536", "2048K,2", "0.25T,262144", "502.93G,515000"})
  void memoryCountsInPowersOfTwoAndFitsItsNode(String memory, long mebibytes) {
    assertThat(
            job("NodeList|AllocTRES", "gpu01|mem=" + memory).workload().resources().memoryBytes())
        .isEqualTo(mebibytes << 20);
  }

  @Test
  void barsQuotesAndLineEndsInNamesDoNotShiftTheColumns() {
    SlurmHistory history =
        history(
            """
            JobName|JobID|Submit|Start|End|AllocTRES|Comment|User|WorkDir|
            a|"b|1|@09:00|@09:00|@10:00|gres/gpu=1||u1|/|
            two
            lines|2|@09:00|@09:00|@10:00|gres/gpu=1||u1|/|
            #c|3|@09:00|@09:00|@10:00|gres/gpu=1||u1|/|
            d|4|@09:00|@09:00|@10:00|gres/gpu=1|x|y|u1|/|
            """);

    assertThat(ids(history)).containsExactly("1", "2", "3");
    assertThat(history.skippedRows()).isEqualTo(Map.of("ambiguous-text", 1));
  }

  @Test
  void anAccountFindsTheLeafOfItsName() {
    tree =
        queues(
            "queues: [{name: research, queues: [{name: vision}, {name: x}]}, {name: lab, queues: [{name: x}]}]");

    assertThat(job("Account|AllocTRES", "vision|cpu=1").workload().queue())
        .isEqualTo("research.vision");
    assertRefused(() -> job("Account|AllocTRES", "visoin|cpu=1"))
        .hasMessageContaining("The nearest is 'vision'");
    assertRefused(() -> job("Account|AllocTRES", "x|cpu=1"))
        .hasMessageContaining("could be the queue");
    assertRefused(
            () ->
                history(
                    """
                    JobID|Account|Submit|Start|End|AllocTRES
                    1|audio|@09:00|@09:00|@10:00|cpu=1
                    2|text|@09:00|@09:00|@10:00|cpu=1
                    """))
        .hasMessageContainingAll("line 2", "named 'audio'", "Also missing: 'text'");
  }

  @Test
  void whatWouldMakeTheReplayMisleadGetsAWarning() {
    job("Elapsed|AllocTRES", "02:00:00|cpu=1");

    assertThat(String.join("\n", warnings))
        .contains(
            "has no User, Account, Partition",
            "TZ=UTC sacct",
            "clocks changed",
            "AccountingStorageTRES");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          JobID|Submit|End|State / 1|@09:00|@09:00|FAILED ; no Start, AllocTRES. Run: TZ=UTC sacct --allusers
          JobID   JobName   State                         ; --parsable2
          HEADER                                          ; no job to replay
          HEADER / 1|@09:00|None|@09:00|                  ; ended-before-starting=1
          HEADER / 1|@09:00|@09:00                        ; line 2, column 1: the row has 3 cells
          HEADER / 1|@09:00|@09:00|@10:00|cpu=1|x         ; the row has 6 cells
          HEADER / Total|@09:00|@09:00|@10:00|cpu=1       ; not a job id
          HEADER / 1|@09:00|Ystday 09:00|@10:00|cpu=1     ; SLURM_TIME_FORMAT
          HEADER / 1|@09:00|2026-02-30T09:00:00|@10:00|cpu=1 ; column 3 (Start)
          HEADER / 1|@09:00|@10:00|@09:30|cpu=1           ; ends before it starts
          HEADER / 1|Unknown|@09:00|@09:30|cpu=1          ; no submit time
          HEADER / 1|@09:00|@09:00|@10:00|cpu=1,gres/gp   ; not a list of TRES
          HEADER / 1|@09:00|@09:00|@10:00|gres/gpu=0.5    ; not a whole number
          HEADER / 1|@09:00|@09:00|@10:00|gres/gpu=5000   ; GPUs on a node
          HEADER / 1|@09:00|@09:00|@10:00|node=100001     ; limit of 100,000
          HEADER|Cluster / 1|@09:00|@09:00|@10:00|cpu=1|a / 2|@09:00|@09:00|@10:00|cpu=1|b ; sacct --clusters
          """)
  void aFaultIsNamed(String jobs, String cause) {
    assertRefused(() -> history(lines(jobs.replace("HEADER", "JobID|Submit|Start|End|AllocTRES"))))
        .hasMessageContaining(cause);
  }
}
