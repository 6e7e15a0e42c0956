package io.gpusched.io.csv;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.io.InputFiles;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class WorkloadFileTest extends InputFiles {
  @Test
  void everyColumnIsReadAndEveryAbsentOneHasItsDefault() {
    Constraints constraints =
        Constraints.builder()
            .gpuModels("A100", "H100")
            .group("g")
            .maxPerNode(2)
            .nodeLabel("zone", "1")
            .sameLabel("rack")
            .build();
    Workload full =
        Workload.builder("full")
            .replicas(3, Request.builder().cpu("4").memory("8Gi").gpus(2).build())
            .queue("a.b")
            .priority(-5)
            .preemptible(false)
            .timeLimit(Duration.ofDays(2))
            .constraints(constraints)
            .build();

    assertThat(
            jobs(
                """
                name,submit,duration,time_limit,cpu,memory,gpus,gpu_models,replicas,queue,priority,\
                preemptible,group,max_per_node,node_labels,same_label
                full,12.5,90m,2-00:00:00,4,8Gi,2,A100|H100,3,root.a.b,-5,FALSE,g,2,zone=1,rack
                """))
        .containsExactly(
            TraceJob.of(full)
                .submittedAt(Duration.ofMillis(12_500))
                .lasting(Duration.ofMinutes(90)));
    assertThat(jobs("name\nbare"))
        .containsExactly(TraceJob.of(Workload.of("bare", Request.gpus(0))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ,,         | []
          0,0,0      | []
          2,,        | [2 x whole]
          0.25,,     | [1 x 0.25]
          0.0001,,   | [1 x 0.0001]
          ,33.33%,   | [1 x 0.3333]
          ,25%,      | [1 x 0.25]
          ,,4Gi      | [1 x 4Gi]
          2,0.5,4Gi  | [2 x 0.5 and 4Gi]
          0.5,,4Gi   | [1 x 0.5 and 4Gi]
          1,1,       | [1 x 1]
          ,0,        | [1 x slot]
          """)
  void theGpuColumnsMakeOneClaim(String cells, String claims) {
    Workload workload = jobs("name,gpus,gpu_share,gpu_memory\nw," + cells).get(0).workload();

    assertThat(workload.replicas().get(0).claims()).hasToString(claims);
  }

  @Test
  void anOpenbPodRunsFromItsSchedulingOrElseItsCreationToItsDeletion() {
    Request.Builder host = Request.builder().cpu("1500m").memory("1Gi");

    assertThat(
            jobs(
                """
                name,cpu_milli,memory_mib,num_gpu,gpu_milli,gpu_spec,qos,pod_phase,creation_time,deletion_time,scheduled_time
                none,1500,1024,0,0,,BE,Pending,10,50,
                whole,1500,1024,2,1000,,LS,Running,10,50,30
                part,1500,1024,1,460,T4|T4,Burstable,Running,0,,0
                """))
        .containsExactly(
            TraceJob.of(Workload.of("none", host.build()))
                .submittedAt(seconds(10))
                .lasting(seconds(40)),
            TraceJob.of(
                    Workload.builder("whole").priority(100).replica(host.gpus(2).build()).build())
                .submittedAt(seconds(10))
                .lasting(seconds(20)),
            TraceJob.of(
                Workload.builder("part")
                    .priority(100)
                    .replica(host.gpus(0).claim(GpuClaim.share(0.46)).build())
                    .constraints(Constraints.builder().gpuModels("T4").build())
                    .build()));
    assertThat(warnings).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2026-03-13 13:30:00       | 2026-03-02
          2026-03-13T13:30:00.000Z  | 2026-03-02T05:30+05:30
          2026-03-13 14:30 +0100    | 2026-03-02 00:00:00 UTC
          2026/3/13 13:30           | 2026/3/2 0:00
          13.03.2026 13:30          | 02.03.2026 00:00
          3/13/2026 1:30:00 PM      | 3/2/2026 12:00:00 AM
          13-Mar-2026 13:30         | March 2, 2026
          202603131330              | 20260302
          20260313133000            | 2026030200
          20260313T133000Z          | 20260302T0530+0530
          20260313 13:30            | 20260302.0
          20260313_1330             | 2026-03-02
          2026-03-13 13:30          | 20260302
          """)
  void datesCountFromTheEarliest(String later, String earlier) {
    assertThat(jobs("name;submit\na;" + later + "\nb;" + earlier + "\nc;"))
        .map(TraceJob::submitTime)
        .containsExactly(Duration.parse("P11DT13H30M"), Duration.ZERO, Duration.ZERO);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          name,submit / a,01/02/2026                      | line 2, column 2 | the day or the month may come first
          name,submit / a,13/02/2026 / b,02/13/2026       | line 2, column 2 | line 3 has the month first
          name,submit / a,2026-02-30                      | line 2, column 2 | not a date and time that exists
          name,submit / a,2026-02-01 / b,60               | line 3, column 2 | line 2 gives a date
          name,submit / a,2026-02-01 / b,2026-02-01T0:00Z | line 3, column 2 | time zone
          name,submit / a,1900-01-01 / b,2026-01-01       | line 3, column 2 | more than 100 years
          name,submit / a,1/2/26 9:00                     | line 2, column 2 | neither seconds nor a date
          name,submit / a,20260302 / b,20260230           | line 3, column 2 | line 2 gives a date
          name,deletion_time / a,1772443800               | line 2, column 2 | when the pod started
          name,submit,deletion_time / a,20260228,20260301 | line 2, column 3 | is a date
          name,time_limit / a,0                           | line 2, column 2 | above zero
          name,gpus / a,1.5                               | line 2, column 2 | neither whole devices nor a share
          name,gpus / a,-1                                | line 2, column 2 | from 0 to 1024
          name,gpu_share / a,50                           | line 2, column 2 | not a share from 0 to 1
          name,gpus,gpu_share / a,0.5,0.5                 | line 2, column 3 | a second share
          name,gpus,gpu_memory / a,0,1Gi                  | line 2, column 2 | cannot hold
          name,replicas / a,0                             | line 2, column 2 | from 1 to 100000
          name,replicas,memory / a,9,1Ei                  | line 2, column 1 | replicas of workload a
          name,preemptible / a,maybe                      | line 2, column 2 | neither true nor false
          name,queue / a,x..y                             | line 2, column 2 | single dots
          name,queue / a,root                             | line 2, column 2 | not a leaf
          name,creation_time,deletion_time / a,5,4        | line 2, column 3 | before the pod
          """)
  void aBadRowIsBlamed(String text, String place, String cause) {
    assertRefused(() -> jobs(lines(text))).hasMessageContainingAll(place, cause);
  }

  @ParameterizedTest
  @CsvSource({
    "lab.visoin,is not among the queues. The nearest leaf is 'lab.vision'",
    "lab,is not a leaf",
    "'',names no queue"
  })
  void aWorkloadMustNameALeafOfTheGivenTree(String queue, String cause) {
    QueueTree tree = queues("queues: [{name: lab, queues: [{name: speech}, {name: vision}]}]");

    assertRefused(() -> WorkloadFile.read(save("name,queue\na," + queue), tree, warnings::add))
        .hasMessageContainingAll("line 2", cause);
  }

  @Test
  void aDottedDateHasTheDayFirst() {
    assertThat(jobs("name,submit\na,01.02.2026\nb,02.02.2026").get(1).submitTime()).hasDays(1);
  }

  @Test
  void aSpreadsheetsDayNumbersGetAWarning() {
    jobs("name,submit\na,46083.375\nb,46084.5");

    assertThat(warnings).singleElement().asString().contains("line 2", "day number");
  }

  @Test
  void aSmallFileCannotAskForEndlessReplicas() {
    String rows =
        String.join("", IntStream.range(0, 60).mapToObj(row -> "\n" + row + ",100000").toList());

    assertRefused(() -> jobs("name,replicas" + rows))
        .hasMessageContainingAll("line 52", "5,000,000 replicas");
  }

  @Test
  void aColumnOfCompactDatesIsReadAsDatesAndSaysSo() {
    assertThat(jobs("name,submit\na,20260302\nb,20260228"))
        .map(TraceJob::submitTime)
        .containsExactly(Duration.ofDays(2), Duration.ZERO);
    assertThat(warnings).singleElement().asString().contains("read as a date", "'submit (s)'");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "name,submit (s) / a,20260302",
        "name,submit / a,20260302s",
        "name,submit / a,20260302 / b,20259999 / c,20261500"
      })
  void secondsThatOnlyLookLikeADateStaySeconds(String text) {
    assertThat(jobs(lines(text)).get(0).submitTime()).hasSeconds(20_260_302);
    assertThat(warnings).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"260302", "13032026", "03132026"})
  void aCompactDateInAnotherOrderGetsAWarning(String submit) {
    jobs("name,submit\na," + submit);

    assertThat(warnings).singleElement().asString().contains("If it is a date");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "0"})
  void aRowWithNoTimeAmongUnixTimesComesAtTheEarliest(String submit) {
    assertThat(jobs("name,submit\na,1772443860\nb," + submit + "\nc,1772443800"))
        .map(job -> job.submitTime().toSeconds())
        .containsExactly(1_772_443_860L, 1_772_443_800L, 1_772_443_800L);
    assertThat(warnings).singleElement().asString().contains("line 3", "among Unix times");
  }

  @Test
  void aRowWithNoTimeAmongSecondsComesAtZero() {
    assertThat(jobs("name,submit\na,86400\nb,").get(1).submitTime()).isZero();
    assertThat(warnings).isEmpty();
  }

  private static Duration seconds(long seconds) {
    return Duration.ofSeconds(seconds);
  }

  @Test
  void aUserAndAMixOfModelsAreRead() {
    List<TraceJob> jobs = jobs("name,User,mixed models\na, u1 ,yes\nb,,");

    assertThat(jobs.get(0).workload().user()).contains("u1");
    assertThat(jobs.get(0).workload().constraints().allowsMixedModels()).isTrue();
    assertThat(jobs.get(1).workload()).isEqualTo(Workload.of("b", Request.gpus(0)));
  }
}
