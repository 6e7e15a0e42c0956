package io.gpusched.cli.replay;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class ReplayCommandTest {
  private static final String TWO_NODES = "name,gpus\na,2\nb,2";

  @TempDir Path folder;

  @Test
  void aFillOffersEachRowOnceAndLogsItsRowNumber() throws IOException {
    JsonNode json =
        replay(
                TWO_NODES,
                "name,gpus,replicas\ngang,1,3\nbig,2,1\npart,0.5,1",
                "--mode fill --policy first-fit --json")
            .json();

    assertThat(log())
        .satisfiesExactly(
            row -> assertThat(row).isEqualTo("time,event,workload,replica,node,gpus,detail"),
            row -> assertThat(row).isEqualTo("0,allocated,gang,0,a,0,"),
            row -> assertThat(row).isEqualTo("0,allocated,gang,1,a,1,"),
            row -> assertThat(row).isEqualTo("0,allocated,gang,2,b,0,"),
            row -> assertThat(row).startsWith("1,refused,big,,,,").contains("no-room"),
            row -> assertThat(row).isEqualTo("2,allocated,part,0,b,1,"));
    assertThat(
            Stream.of(
                "nodes",
                "gpus",
                "workloads",
                "allocated",
                "refused",
                "preemptions",
                "gpuAllocationPercent"))
        .map(name -> json.get(name).doubleValue())
        .containsExactly(2.0, 4.0, 3.0, 2.0, 1.0, 0.0, 87.5);
    assertThat(json.get("schedulingSeconds").isNumber()).isTrue();
  }

  @Test
  void aVictimIsReleasedAfterTheGraceAndRunsItsWholeDurationAgain() throws IOException {
    JsonNode json =
        replay(
                "name,gpus\na,2",
                "name,gpus,submit,duration,time_limit,priority\nlow,2,0,1000,,0\nhigh,2,100,999,50,9",
                "--grace 20.5s --json")
            .json();

    assertThat(log())
        .containsSubsequence(
            "0,allocated,low,0,a,0|1,",
            "100,preempted,low,,,,by high",
            "120.5,released,low,,,,to run again",
            "120.5,allocated,high,0,a,0|1,from its reservation",
            "170.5,released,high,,,,time limit",
            "170.5,allocated,low,0,a,0|1,",
            "1170.5,released,low,,,,finished")
        .contains("100,reserved,high,0,a,0|1,by preemption");
    assertThat(json.get("preemptions").intValue()).isEqualTo(1);
    assertThat(json.get("lostGpuHours").doubleValue()).isEqualTo(0.066944);
  }

  @Test
  void aLargeJobReservesAfterTheGivenWaitAndShortWorkBackfills() throws IOException {
    replay(
            "name,gpus\na,2",
            "name,gpus,submit,time_limit\nlong,1,0,1000\nbig,2,10,10\nshort,1,200,100",
            "--reserve-after 1m")
        .succeeded();

    assertThat(log())
        .containsSubsequence(
            "70,reserved,big,0,a,0|1,\"by waiting, due at 1000\"",
            "200,allocated,short,0,a,1,backfill");
  }

  @ParameterizedTest
  @CsvSource({
    "--policy packed,a,0",
    "--policy balanced,b,0",
    "--policy packed --device-policy balanced,a,1"
  })
  void thePolicyOptionsReachTheScheduler(String options, String node, int device)
      throws IOException {
    replay(TWO_NODES, "name,gpus\nx,0.25\ny,0.25", options).succeeded();

    assertThat(log()).contains("0,allocated,y,0," + node + "," + device + ",");
  }

  @Test
  void inflatingWithOneSeedAlwaysGivesOneLog() throws IOException {
    String jobs = "name,gpus\nx,0.25\ny,0.5\nz,1";
    replay(TWO_NODES, jobs, "--mode fill --inflate 3 --seed 7").succeeded();
    List<String> first = log();

    replay(TWO_NODES, jobs, "--mode fill --inflate 3 --seed 7").succeeded();
    assertThat(log()).hasSizeGreaterThan(12).isEqualTo(first);
    replay(TWO_NODES, jobs, "--mode fill --inflate 3 --seed 8").succeeded();
    assertThat(log()).isNotEqualTo(first);
  }

  @Test
  void theBuiltInComparisonIsOneObjectWithTheChosenPolicyOnTop() {
    JsonNode json = Replay.run("--json --policy packed").json();

    assertThat(json.get("policy").stringValue()).isEqualTo("packed");
    assertThat(json.get("queues").size()).isGreaterThan(3);
    assertThat(json.get("preemptions").intValue()).isPositive();
    assertThat(json.get("otherPolicies").valueStream().map(run -> run.get("policy").stringValue()))
        .containsExactlyInAnyOrder("least-fragmentation", "balanced", "first-fit");
  }

  @Test
  void theSamplesShowWaitsByQueueAndWhyOneIsRefused() {
    Path samples = Path.of("..", "examples", "replay");

    Replay replay =
        Replay.run(
            "--nodes",
            samples.resolve("nodes.csv"),
            "--workloads",
            samples.resolve("workloads.csv"),
            "--queues",
            samples.resolve("queues.yaml"));

    assertThat(replay.succeeded().out())
        .contains("4 nodes, 20 GPUs, 5 workloads", "research.vision", "lost GPU-h", "giant: ");
    assertThat(replay.err()).isEmpty();
  }

  @Test
  void namesStayTextInTheLogThePageAndTheTerminal() throws IOException {
    Path page = folder.resolve("report.html");
    String jobs = "name,gpus,queue\n=1+1,1,<script>q\n@x,1,\u001b[2J\n\"<img src=x>,\"\"\",9,b";

    Replay replay =
        replay("name,gpus,gpu_model\n-\"><b>n,2,<u>", jobs, "--report", page).succeeded();

    assertThat(log())
        .anyMatch(row -> row.startsWith("0,allocated,'=1+1,0,\"'-\"\"><b>n\","))
        .anyMatch(row -> row.contains(",'@x,"));
    assertThat(page)
        .content()
        .contains("&lt;script&gt;q", "&lt;img src", "&lt;u&gt;", "&quot;&gt;&lt;b&gt;n")
        .doesNotContain("<script", "<img", "<u>", "<b>n", "https:");
    assertThat(replay.out()).doesNotContain("\u001b");
  }

  @Test
  void theReportComparesPoliciesAndMapsThePeak() throws IOException {
    Path page = folder.resolve("report.html");

    replay(
            "name,gpus\na,3",
            "name,gpus,submit,duration\nx,1,0,5\ny,1,10,20\nz,0.4,20,20\nhuge,4,0,1",
            "--report",
            page)
        .succeeded();

    assertThat(page)
        .content()
        .contains("least-fragmentation", "packed", "balanced", "first-fit", "never-fits")
        .contains("at the peak (20s): 46.67% allocated")
        .contains("<b>a</b><i class=\"c0\"></i><i class=\"c0\" style=\"--f:40%\"></i><i></i></div>")
        .doesNotContain("NaN", "Infinity");
  }

  @Test
  void badInputLeavesOldOutputAloneAndNothingElseBehind() throws IOException {
    Path log = Files.writeString(folder.resolve("log.csv"), "old");

    Replay replay =
        replay(
            "name,gpus,colour\na,1,red", "name,gpus\nx,many", "--report", folder.resolve("r.html"));

    assertThat(replay.refusal()).contains("workloads.csv, line 2, column 2 (gpus): 'many'");
    assertThat(log).hasContent("old");
    assertThat(folder.toFile().list())
        .containsExactlyInAnyOrder("nodes.csv", "workloads.csv", "log.csv");
  }

  @Test
  void anInputIsNeverOverwritten() throws IOException {
    Path link = Files.createSymbolicLink(folder.resolve("link"), folder.resolve("nodes.csv"));

    assertThat(replay(TWO_NODES, "name\nx", "--report", link).refusal()).contains("another option");
    assertThat(link).hasContent(TWO_NODES);
  }

  @Test
  void levelsKeepAGangInOneRackAndOnesThatTheClusterLacksAreRefused() throws IOException {
    String nodes = "name,gpus,labels\nn1,8,rack=a\nn2,8,rack=b\nn3,8,rack=b";
    String jobs = "name,gpus,replicas,prefer_label,prefer_wait\ng,8,2,rack,10m";

    replay(nodes, jobs, "--topology", "rack", "--json", "--compare").json();

    assertThat(folder.resolve("log.csv")).content().contains("n2", "n3").doesNotContain("n1");
    assertThat(replay(nodes, jobs, "--topology", "rak").refusal()).contains("'rak'", "'rack'");
    assertThat(replay(nodes, "name,same_label\ng,rak", "--topology", "rack").refusal())
        .contains("workload g", "'rak'");
    assertThat(replay(nodes, jobs, "--topology", "rack,rack").refusal()).contains("twice");
    assertThat(replay(nodes, jobs).refusal()).contains("workload g", "prefers rack", "--topology");
    assertThat(replay(nodes, "name,prefer_wait\ng,10m").refusal()).contains("prefer_label");
  }

  @Test
  void linksAndNumaNodesAreReadFromTheNodeFile() throws IOException {
    String nodes = "name,gpus,gpus_per_link,gpus_per_numa\nplain,4,,\nlinked,4,2,\nsplit,4,,3";
    replay(nodes, "name,gpus,same_numa\npair,2,\nbound,3,yes", "--json", "--policy", "first-fit")
        .json();
    assertThat(log())
        .anyMatch(row -> row.contains("pair,0,linked"))
        .anyMatch(row -> row.contains("bound,0,split"));
  }

  @Test
  void cardsAreSplitForMigAsTheNodeFileSays() throws IOException {
    String nodes = "name,gpus,mig_profiles\nn,2,3g.40gb|1G.10GB";
    String jobs = "name,gpu_memory,mig_profile,gpus\nsmall,8Gi,,\npair,,3g.40gb,2";

    assertThat(replay(nodes, jobs, "--json").json().get("refused").intValue()).isZero();

    assertThat(log())
        .anyMatch(row -> row.contains("small,0,n,1,"))
        .anyMatch(row -> row.contains("pair,0,n,0|2,"));
    assertThat(replay("name,gpus,mig_profiles\nn,1,4g.40gb|4g.40gb", jobs).refusal())
        .contains("mig_profiles", "7 slices");
    assertThat(replay("name,gpus,mig_profiles\nn,1,big", jobs).refusal())
        .contains("such as 1g.10gb");
    assertThat(replay("name,gpus,mig_profiles\nn,1,7c.1g.10gb", jobs).refusal())
        .contains("such as 1g.10gb");
    assertThat(
            replay("name,gpus,gpu_memory,mig_profiles\nn,1,40Gi,3g.40gb|3g.40gb", jobs).refusal())
        .contains("more than the gpu_memory");
    Replay slip = replay(nodes, "name,mig_profile\nx,1g.11gb");
    assertThat(slip.err()).contains("no node has the MIG profile '1g.11gb'", "'1g.10gb'");
    assertThat(slip.out()).contains("4 MIG instances");
    assertThat(replay("name,mig_profiles\nn,1g.10gb", jobs).refusal()).contains("no gpus");
    assertThat(replay(nodes, "name,gpu_memory,mig_profile\nx,8Gi,1g.10gb").refusal())
        .contains("cannot go with gpu_memory");
  }

  @Test
  void anElasticJobProgressesInProportionToItsSizeAndEachReplicaIsLogged() throws IOException {
    String jobs =
        "name,submit,duration,gpus,replicas,min_replicas\ntrain,0,1000,1,4,1\nother,100,200,2,,";

    JsonNode json =
        replay("name,gpus\nn,4", jobs, "--json", "--grace", "0", "--policy", "first-fit").json();

    assertThat(json.get("preemptions").intValue()).isZero();
    assertThat(log())
        .filteredOn(row -> row.contains(",train,3,"))
        .containsExactly(
            "0,allocated,train,3,n,3,",
            "100,preempted,train,3,n,3,by other",
            "100,released,train,3,n,3,shrunk",
            "300,allocated,train,3,n,3,grown",
            "1100,released,train,3,n,3,finished");
    assertThat(replay("name,gpus\nn,4", "name,replicas,min_replicas\nx,2,3").refusal())
        .contains("min_replicas", "above the maximum");
    assertThat(
            replay("name,gpus\nn,4", "name,replicas,min_replicas,replica_step\nx,7,2,2").refusal())
        .contains("replica_step", "does not lead");
  }

  @Test
  void runningSmallCountsAsWaiting() throws IOException {
    String jobs = "name,submit,duration,gpus,replicas,min_replicas\nx,0,10000,7,,\ne,0,1000,1,8,1";

    assertThat(replay("name,gpus\nn,8", jobs, "--json").json().at("/meanWaitSeconds").doubleValue())
        .isEqualTo(3500);
    String endless = jobs.replace("e,0,1000", "e,0,");
    assertThat(
            replay("name,gpus\nn,8", endless, "--json").json().at("/meanWaitSeconds").doubleValue())
        .as("it has an eighth of its size until the replay ends")
        .isEqualTo(8750 / 2.0);
    assertThat(replay("name,gpus\nn,8", "name,replicas,replica_step\nx,4,2").refusal())
        .contains("replica_step", "goes with min_replicas");
  }

  @Test
  void aMovableJobMakesWayAndRestartsInItsReservedRoom() throws IOException {
    String jobs =
        "name,submit,duration,gpus,movable\nolder,0,9h,2,yes\nfiller,0,50,2,\nnewer,10,9h,2,yes\nlarge,100,1h,4,";

    replay("name,gpus\nn1,4\nn2,4", jobs, "--json", "--policy", "first-fit").json();

    assertThat(log())
        .contains(
            "100,preempted,newer,,,,moved for large",
            "130,allocated,large,0,n2,0|1|2|3,from its reservation",
            "130,allocated,newer,0,n1,2|3,from its reservation");
  }

  @Test
  void warningsGoToStandardError() throws IOException {
    Replay replay =
        replay("name,gpus,gpu_model\na,1,H100", "name,gpus,gpu_models,prio\nx,1,h10,1", "--json");

    assertThat(replay.json().get("refused").intValue()).isEqualTo(1);
    assertThat(replay.err()).contains("'prio'", "'priority'", "no node has the GPU model 'h10'");
  }

  @Test
  void preemptionCanBeTurnedOffAndCheckpointsOnAndTheBaselinesStandBeside() throws IOException {
    String node = "name,gpus\nn,8";
    String jobs = "name,submit,duration,gpus,priority,user\nlow,0,10h,8,0,a\nhigh,5h,1h,8,1,b";

    JsonNode saving =
        replay(node, jobs, "--json", "--grace", "0", "--checkpoint-every", "2h", "--compare")
            .json();
    assertThat(saving.get("lostGpuHours").intValue()).isEqualTo(8);
    assertThat(saving.at("/users/a/maxWaitSeconds").intValue()).isEqualTo(2 * 3600);
    assertThat(saving.at("/baselines/0/policy").asString()).isEqualTo("strict-fifo");
    assertThat(saving.at("/baselines/0/sizes/8+/p99WaitSeconds").intValue()).isEqualTo(5 * 3600);
    assertThat(replay(node, jobs, "--json", "--no-preemption").json().get("preemptions").intValue())
        .isZero();
    assertThat(replay(node, jobs, "--half-life", "0").refusal())
        .contains("--half-life", "above zero");
  }

  @ParameterizedTest
  @CsvSource({
    "--nodes n.csv,go together",
    "--nodes absent.csv --workloads absent.csv,absent.csv: no such file",
    "--policy best,least-fragmentation",
    "--mode fast,fill",
    "--grace soon,not a duration",
    "--inflate 0,above 0",
    "--inflate NaN,above 0",
    "--inflate 1e9,cannot inflate",
    "--log absent/log.csv,cannot write absent/log.csv: no such file or folder",
    "--report .,it is a folder",
    "--polcy packed,Did you mean --policy"
  })
  void badUsageGetsOneLineAndStatusTwo(String options, String cause) {
    assertThat(Replay.run(options).refusal()).contains(cause);
  }

  private Replay replay(String nodes, String workloads, Object... options) throws IOException {
    Stream<Object> files =
        Stream.of(
            "--nodes", Files.writeString(folder.resolve("nodes.csv"), nodes),
            "--workloads", Files.writeString(folder.resolve("workloads.csv"), workloads),
            "--log", folder.resolve("log.csv"));
    return Replay.run(Stream.concat(files, Stream.of(options)).toArray());
  }

  private List<String> log() throws IOException {
    return Files.readAllLines(folder.resolve("log.csv"));
  }
}
