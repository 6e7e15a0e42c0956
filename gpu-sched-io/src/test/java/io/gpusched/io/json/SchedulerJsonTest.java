package io.gpusched.io.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.io.BadInputException;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

class SchedulerJsonTest {
  private static final Predicate<Node> FILTER = Predicate.not(Node::isCordoned);
  private static final SchedulerJson JSON =
      SchedulerJson.builder().nodeFilter("open", FILTER).build();
  private static final Path SAMPLES = Path.of("src/test/resources/format-1");
  private static final Duration HOUR = Duration.ofHours(1);

  @TempDir Path folder;
  private Instant now = Instant.parse("2026-01-05T09:00:00Z");
  private final List<Decision> decisions = new ArrayList<>();

  private Schedulers.Builder settings() {
    return Schedulers.builder().clock(() -> now).reserveAfter(HOUR);
  }

  private static Workload everyField() {
    return Workload.builder("train \"é\"")
        .queue("research.vision")
        .user("ann")
        .priority(-2)
        .preemptible(false)
        .mayPreempt(false)
        .preemptedBefore(true)
        .movable(true)
        .timeLimit(HOUR)
        .label("note", "")
        .nodePolicy(Policies.packed())
        .devicePolicy(Policies.balanced())
        .replica(
            Request.builder().cpu("1500m").memory("3Gi").resource("example.com/nic", "1").build())
        .elasticReplicas(
            2,
            6,
            2,
            Request.builder()
                .claim(
                    GpuClaim.builder()
                        .share(1.0 / 3)
                        .memoryShareMillis(0)
                        .vendor("amd")
                        .stage(GpuClaim.Stage.INIT)
                        .build())
                .claim(GpuClaim.mig("1g.10gb"))
                .claim(GpuClaim.devices(2))
                .claim(GpuClaim.memory("1Gi"))
                .claim(GpuClaim.whole(2))
                .build())
        .constraints(
            Constraints.builder()
                .gpuModels("H100", "A100")
                .mixedModels(true)
                .sameNuma(true)
                .multiProcess(true)
                .nodeLabel("pool", "a")
                .group("g")
                .maxPerNode(2)
                .sameLabel("zone")
                .preferLabel("rack", HOUR)
                .nodeFilter(FILTER)
                .build())
        .build();
  }

  /** Returns a scheduler that has something in most parts of its state. */
  private Scheduler busy() {
    QueueSpec vision =
        QueueSpec.builder("vision")
            .guaranteed(Resources.of("gpu", "2"))
            .max(Limits.of("gpu/H100", "12"))
            .maxPerUser(Limits.of("cpu", "64"))
            .weight(2.5)
            .provisional(false)
            .fence(true)
            .minRuntime(Duration.ZERO)
            .preemptionDelay(HOUR)
            .build();
    Scheduler scheduler =
        settings()
            .topology(Topology.of("zone", "rack"))
            .queues(
                QueueTree.of(
                    QueueSpec.builder("research")
                        .reclaim(QueueSpec.Reclaim.FAIR_SHARE)
                        .child(vision)
                        .build(),
                    QueueSpec.of("default")))
            .build();
    for (String name : List.of("n1", "n2", "n3")) {
      scheduler.putNode(
          Node.builder(name).cpu("64").gpus(2, "H100", "80Gi").label("zone", "a").build());
    }
    scheduler.putNode(
        Node.builder("odd")
            .cordoned(true)
            .putGpu(
                Gpu.builder("m", 0)
                    .migProfile("2g.12gb", 4)
                    .numaNode(0)
                    .linkGroup("l")
                    .slots(3)
                    .healthy(false)
                    .build())
            .putGpu(
                Gpu.builder("x", 1)
                    .vendor("amd")
                    .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
                    .outsideProcesses(1)
                    .build())
            .build());
    scheduler.submit(
        Workload.builder("gang").replicas(2, Request.gpus(2)).preemptible(false).build());
    scheduler.submit(
        Workload.builder("grows").elasticReplicas(1, 2, Request.gpus(1)).user("bo").build());
    decisions.addAll(scheduler.schedule());
    now = now.plus(HOUR);
    scheduler.submit(Workload.builder("urgent").replica(Request.gpus(1)).priority(1).build());
    scheduler.submit(everyField());
    scheduler.hold(everyField().id());
    decisions.addAll(scheduler.schedule());
    scheduler.putWindow(
        Window.builder("demo", now.plus(HOUR), now.plus(HOUR).plus(HOUR))
            .gpus(1)
            .gpuModel("H100")
            .queue("default")
            .build());
    scheduler.removeNode("n1");
    scheduler.replace(scheduler.allocation("gang").orElseThrow().id(), 0, HOUR);
    return scheduler;
  }

  private Path saved() throws IOException {
    return saved(busy());
  }

  @Test
  void valuesComeBackEqual() throws IOException {
    Scheduler scheduler = busy();
    assertThat(JSON.load(saved(scheduler), settings()).snapshot()).isEqualTo(scheduler.snapshot());
    now = now.plus(HOUR);
    decisions.addAll(scheduler.schedule());

    assertThat(JSON.readWorkload(JSON.write(everyField()))).isEqualTo(everyField());
    assertThat(decisions)
        .hasSizeGreaterThan(5)
        .allMatch(made -> JSON.readDecision(JSON.write(made)).equals(made));
    assertThat(scheduler.snapshot().allocations())
        .allMatch(work -> JSON.readAllocation(JSON.write(work)).equals(work));
  }

  private Path saved(Scheduler scheduler) throws IOException {
    Path file = folder.resolve("state.json");
    JSON.save(scheduler.state(), file);
    return file;
  }

  @Test
  void theSamplesOfVersion1OpenWhole() throws IOException {
    Scheduler expected = busy();

    Scheduler loaded = JSON.load(SAMPLES.resolve("state.json"), settings());
    List<String> values = Files.readAllLines(SAMPLES.resolve("values.jsonl"));

    assertThat(loaded.snapshot()).isEqualTo(expected.snapshot());
    assertThat(loaded.state().pending()).isEqualTo(expected.state().pending());
    assertThat(loaded.gpuTime()).isEqualTo(expected.gpuTime());
    assertThat(JSON.readWorkload(values.get(0))).isEqualTo(everyField());
    assertThat(expected.allocation("grows")).contains(JSON.readAllocation(values.get(1)));
    assertThat(JSON.readDecision(values.get(2))).isEqualTo(decisions.get(2));
    assertThat(loaded.schedule()).isNotEmpty().isEqualTo(expected.schedule());
  }

  @Test
  void aFileThatIsCutShortAnywhereIsRefused() {
    String whole = JSON.write(busy().state());
    for (int length = 0; length < whole.length(); length += 37) {
      String cut = whole.substring(0, length);
      assertThatThrownBy(() -> JSON.readState(cut))
          .isInstanceOf(BadInputException.class)
          .hasMessageContaining("is cut short");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          /version                                             | 2         | format version 2
          /state/future                                        | 1         | at .state.future: there is no such field
          /state/time                                          | null      | time is missing
          /state/time                                          | "today"   | is not of the form
          /state/nodes/0/name                                  | "n3"      | node n3 is listed twice
          /state/running/0/allocation/assignments/0/node       | "n7"      | node n7, which is not among the nodes
          /state/running/0/allocation/assignments/0/node       | "n3"      | node n3 takes room
          /state/running/1/allocation/workload/id              | "gang"    | in use by a different workload
          /state/waiting/0/workload/queue                      | "typo"    | queue typo
          /state/waiting/0/workload/priority                   | "high"    | .workload.priority: the value is not
          /state/waiting/0/workload/priority                   | null      | .workload.priority: the value is not
          /state/waiting/0/age/serial                          | 3         | has the serial 3
          /state/reservations/0/waitsFor/0/allocation          | "gone"    | allocation gone is not among
          /state/reservations/0/workload                       | "nobody"  | workload nobody is not among
          /state/repairs/0/replicas                            | [1]       | not ones that it lacks
          /state/waiting/1/workload/constraints/nodeFilter     | "other"   | no nodeFilter has the name 'other'
          """)
  void anEditIntoAContradictionIsRefusedByName(String field, String value, String words)
      throws IOException {
    Path file = saved();
    JsonMapper mapper = JsonMapper.shared();
    JsonNode tree = mapper.readTree(file);
    int slash = field.lastIndexOf('/');
    ((ObjectNode) tree.at(field.substring(0, slash)))
        .set(field.substring(slash + 1), mapper.readTree(value));
    mapper.writeValue(file, tree);

    assertThatThrownBy(() -> JSON.load(file, settings()))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("state.json")
        .hasMessageContaining(words);
  }

  @Test
  void aNewerVersionIsNamedWhateverElseItHas() {
    assertThatThrownBy(() -> JSON.readState("{\"state\": {\"new\": 1}, \"version\": 2}"))
        .hasMessageContaining("version 2");
    assertThatThrownBy(() -> JSON.readState(JSON.write(everyField())))
        .hasMessageContaining("no field 'state'");
  }

  @Test
  void aFailedSaveLeavesTheOldFileAndNothingElse() throws IOException {
    Path file = saved();
    String before = Files.readString(file);

    assertThatThrownBy(() -> SchedulerJson.create().save(busy().state(), file))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("workload train")
        .hasMessageContaining("nodeFilter");

    assertThat(file).hasContent(before);
    assertThat(folder.toFile().list()).containsExactly("state.json");
  }
}
