package io.gpusched.io.slurm;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SlurmNodesTest extends SlurmFiles {
  private static final String SCONTROL =
      """
      NodeName=gpu01 Arch=x86_64 CoresPerSocket=8
         CPUAlloc=2 CPUEfctv=30 CPUTot=32 CPULoad=1.53
         AvailableFeatures=ib
         Gres=gpu:a100:4(S:0-1)
         GresUsed=gpu:a100:1(IDX:0)
         OS=Linux 6.1.0 #1 SMP
         RealMemory=66000 AllocMem=2000 FreeMem=21683 Sockets=2 Boards=1
         CoreSpecCount=1 MemSpecLimit=2000
         State=MIXED ThreadsPerCore=2
         Partitions=train,all
         Comment=was Gres=gpu:8 State=DOWN

      """;

  private List<Node> cluster(String nodes) {
    return history(ONE_JOB, nodes).trace().nodes();
  }

  @Test
  void scontrolAndEachLayoutOfSinfoGiveTheSameNode() {
    Node node = cluster(SCONTROL).get(0);
    String sinfo =
        """
        Mon Mar 02 09:00:00 2026
        GRES|NODELIST|PARTITION|CPUS|MEMORY|AVAIL_FEATURES|STATE
        gpu:a100:4(S:0-1)|gpu01|train*|30|64000|ib|mixed
        gpu:a100:4(S:0-1)|gpu01|all|30|64000|ib|mixed
        """;

    assertThat(node.resources()).isEqualTo(Resources.builder().cpu("30").memory("64000Mi").build());
    assertThat(node.gpus()).hasSize(4).allMatch(gpu -> gpu.model().equals(Optional.of("a100")));
    assertThat(node.labels()).containsOnlyKeys("partition/train", "partition/all", "feature/ib");
    assertThat(List.of(SCONTROL.replace("\n  ", ""), sinfo, sinfo.replace("|", "   ")))
        .allSatisfy(text -> assertThat(cluster(text)).containsExactly(node));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          (null)                                     | ''
          gpu                                        | ?
          gpu:2(S:0,2)                               | ? ?
          gpu:(null):1(IDX:0)                        | ?
          gpu:2080:2                                 | 2080 2080
          gpu:2080ti                                 | 2080ti
          gpu:a100:1(S:0),gpu:t4:1,gpu:a100:1(S:1)   | a100 a100 t4
          gpu:t4:1,shard:t4:8(S:0-1),mps:100         | t4
          bandwidth:lustre:no_consume:4G,gpumem:80G  | ''
          """)
  void onlyTheGresNamedGpuAreDevices(String gres, String models) {
    assertThat(
            cluster("NodeName=n CPUTot=1 RealMemory=1 Gres=" + gres).get(0).gpus().stream()
                .map(gpu -> gpu.model().orElse("?"))
                .collect(joining(" ")))
        .isEqualTo(models);
  }

  @ParameterizedTest
  @CsvSource({
    "down*,1",
    "IDLE+DRAIN,1",
    "drng,1",
    "drained,1",
    "failg,1",
    "FUTURE,1",
    "inval,1",
    "IDLE+CLOUD+POWERED_DOWN,2",
    "idle~,2",
    "mix-,2",
    "maint,2"
  })
  void aNodeThatIsDownIsLeftOutButOneThatIsPoweredDownIsNot(String state, int nodes) {
    assertThat(cluster("NODELIST CPUS MEMORY GRES STATE\na 1 1 gpu:1 idle\nb 1 1 gpu:1 " + state))
        .hasSize(nodes);
  }

  @Test
  void aNodeThatIsDownTodayCountsIfAJobRanOnIt() {
    String jobs =
        "JobID|Submit|Start|Elapsed|AllocTRES|NodeList\n1|1772440000|1772440000|10:00|gres/gpu=1|b\n";

    assertThat(history(jobs, "NODELIST CPUS MEMORY GRES STATE\na,b 1 1 gpu:1 down").trace().nodes())
        .extracting(Node::name)
        .containsExactly("b");
    assertThat(warnings).anyMatch(text -> text.contains("left out") && text.contains("'a'"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          gpu[01-03,07]     | gpu01 gpu02 gpu03 gpu07
          n[9-10],m[099-100]| n9 n10 m099 m100
          r[1-2]n[1,3]-ib   | r1n1-ib r1n3-ib r2n1-ib r2n3-ib
          """)
  void nodeListsKeepTheirZeros(String list, String names) {
    assertThat(String.join(" ", HostList.expand(list))).isEqualTo(names);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          NODELIST NODES PARTITION STATE / a 1 p idle                 | no CPUS, MEMORY, GRES. Run: sinfo --all -N -o
          NodeName=a CPUTot=1 RealMemory=1                            | no Gres=. Run: scontrol --all show nodes
          name,gpus / a,1                                             | found no nodes. Run: scontrol
          NODELIST CPUS MEMORY GRES / a[1-2] 16+ 1 gpu:1              | several sizes
          NODELIST CPUS MEMORY GRES / a 1 1 gpu:1 / a 1 1 gpu:2       | than on line 2
          NODELIST CPUS MEMORY GRES / a 1 1 gpu:a100:4(S:0            | line 2, column 4 (GRES)
          NODELIST CPUS MEMORY GRES / a 1 1 gpu:2K                    | number of GPUs
          NODELIST CPUS MEMORY GRES / a 1 64.000 gpu:1                | not a whole number
          NODELIST CPUS MEMORY GRES / a 1 gpu:1                       | has 3 cells
          NODELIST CPUS MEMORY GRES / a[3-1] 1 1 gpu:1                | not a list of nodes
          NODELIST CPUS MEMORY GRES / a[1-2 1 1 gpu:1                 | not a list of nodes
          NODELIST CPUS MEMORY GRES / a[0-999999999] 1 1 gpu:1        | limit of 200,000
          NODELIST CPUS MEMORY GRES / a[0-999]b[0-999] 1 1 gpu:1      | limit of 200,000
          NODELIST CPUS MEMORY GRES STATE / a 1 1 gpu:1 down          | every node is down
          """)
  void aFaultIsNamed(String nodes, String cause) {
    assertRefused(() -> cluster(lines(nodes))).hasMessageContaining(cause);
  }

  @Test
  void aGresThatSinfoMayHaveCutIsRefused() {
    assertRefused(
            () ->
                cluster("NODELIST CPUS MEMORY %-20s\na 1 1 gpu:nvidia_a100_80gb".formatted("GRES")))
        .hasMessageContaining("may have cut");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gpu", "gpu:", "gpu:a100", "gpu:t4:1,gpu:tesla_"})
  void soIsOneThatEndsWithoutACount(String gres) {
    assertRefused(() -> cluster("NODELIST CPUS MEMORY GRES\na 1 1 " + gres))
        .hasMessageContaining("may have cut");
  }

  @Test
  void aFileThatEndsWithinANodeIsRefused() {
    String first = SCONTROL.replace("Comment=", "BootTime=None Comment=");
    String second = first.replace("gpu01", "gpu02");

    assertThat(cluster(first + second)).hasSize(2);
    assertRefused(() -> cluster(first + second.substring(0, second.indexOf(",all"))))
        .hasMessageContaining("line 13")
        .hasMessageContaining("ends within this node");
  }
}
