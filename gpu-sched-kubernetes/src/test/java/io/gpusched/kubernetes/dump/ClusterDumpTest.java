package io.gpusched.kubernetes.dump;

import static io.gpusched.kubernetes.rig.Specs.avoiding;
import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.limits;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.on;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static io.gpusched.kubernetes.rig.Specs.queue;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Service;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import io.gpusched.core.Schedulers;
import io.gpusched.io.BadInputException;
import io.gpusched.io.kubernetes.ObjectFile;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading what kubectl prints. */
final class ClusterDumpTest {
  private static final KubernetesSerialization FORMATS = new KubernetesSerialization();
  private static final String NODE = "kind: Node\nmetadata: {name: n1}\n";

  @TempDir Path folder;
  private final List<String> warnings = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(strings = {"yaml", "json", "documents"})
  void livePodsBecomeWorkloadsInTheOrderOfTheirCreation(String format) throws IOException {
    List<HasMetadata> objects =
        List.of(
            pod("w1", 1, gang("train", 2), created(0)),
            pod("solo", 2, on("n1"), created(10), queue("a.b"), "spec: {priority: 7}"),
            pod("w2", 1, gang("train", 2), created(20)),
            pod("done", 1, "status: {phase: Succeeded}"),
            pod(
                "agent",
                0,
                limits("cpu: 4"),
                on("n1"),
                "metadata: {ownerReferences: [{kind: DaemonSet}]}"),
            node("n1", 8));
    Map<String, Object> list = Map.of("kind", "List", "items", objects);

    ClusterDump dump =
        read(
            switch (format) {
              case "yaml" -> FORMATS.asYaml(list);
              case "json" -> FORMATS.asJson(list);
              default ->
                  objects.stream().map(FORMATS::asYaml).collect(Collectors.joining()) + "---\n";
            });

    assertThat(dump.trace().jobs())
        .map(
            entry ->
                "%s %s %d %d %d"
                    .formatted(
                        entry.workload().id(),
                        entry.workload().queue(),
                        entry.workload().priority(),
                        entry.workload().gpuMillis(),
                        entry.submitTime().toSeconds()))
        .containsExactly("default/solo a.b 7 2000 10", "default/gang/train default 0 2000 20");
    assertThat(dump.trace().nodes().get(0).capacity().asMap())
        .containsEntry("cpu", 60_000L)
        .containsEntry("gpu", 8000L)
        .containsEntry("pods", 109L);
    assertThat(warnings).isEmpty();
  }

  @Test
  void antiAffinityHoldsForCopiesOfAWorkloadToo() throws IOException {
    ClusterDump dump =
        read(
            FORMATS.asJson(node("n1", 8))
                + FORMATS.asJson(
                    pod("p", 1, label("app", "a"), avoiding("a", "kubernetes.io/hostname"))));
    Scheduler scheduler = Schedulers.builder().fitTest(dump.fitTest()).build();
    scheduler.putNode(dump.trace().nodes().get(0));
    Workload workload = dump.trace().jobs().get(0).workload();

    scheduler.submit(workload);
    scheduler.submit(workload.toBuilder().id("copy").build());

    assertThat(scheduler.schedule()).hasSize(1);
    assertThat(scheduler.explain("copy").nodesRuledOutBy()).containsOnlyKeys("fit-test");
  }

  @Test
  void whatAReplayCannotShowIsSaidOnceForEachCause() throws IOException {
    String claims = "spec: {resourceClaims: [{name: gpu, resourceClaimName: gpu}]}";

    ClusterDump dump =
        read(
            Stream.of(
                    node("n1", 8),
                    pod("a", 1, claims),
                    pod("b", 1, claims),
                    pod("huge", 0, limits("cpu: 1E")),
                    new Service())
                .map(FORMATS::asJson)
                .collect(Collectors.joining()));

    assertThat(dump.trace().jobs()).hasSize(2);
    assertThat(warnings)
        .satisfiesExactly(
            kinds -> assertThat(kinds).contains("Service"),
            ignored -> assertThat(ignored).contains("default/a and 1 more", "resourceClaims"),
            leftOut -> assertThat(leftOut).contains("default/huge: left out", "too large"));
  }

  @Test
  void aNodeWhoseRegistrationCannotBeReadIsLeftOutAndTheRestAreReplayed() throws IOException {
    ClusterDump dump =
        read(
            FORMATS.asJson(node("n1", 8))
                + FORMATS.asJson(
                    node(
                        "odd",
                        8,
                        "metadata: {annotations: {hami.io/node-nvidia-register: 'GPU-a,10:'}}")));

    assertThat(dump.trace().nodes()).hasSize(1);
    assertThat(warnings)
        .singleElement()
        .asString()
        .contains("leaving out the node odd", "GPU-a,10");
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        Arguments.of("", "no nodes"),
        Arguments.of("items:\n- kind: Node\n", "line 2, column 3: this Node has no name"),
        Arguments.of("kind: Pod\nmetadata: {name: p}\n", "has no spec"),
        Arguments.of("kind: Pod\nmetadata: {name: p, creationTimestamp: noon}\nspec: {}", "noon"),
        Arguments.of("kind: Pod\nmetadata: {name: p}\nspec: {containers: 3}", "spec.containers"),
        Arguments.of(NODE + "---\n" + NODE, "line 4, column 1: the node n1 is listed twice"),
        Arguments.of(NODE + "status: {allocatable: {cpu: lots}}", "lots"),
        Arguments.of(NODE + "status: {allocatable: {cpu: 1e999999999}}", "too large"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("faults")
  void aFaultIsNamedWithItsPlace(String text, String words) {
    assertThatThrownBy(() -> read(text))
        .isInstanceOfAny(BadInputException.class, IllegalArgumentException.class)
        .hasMessageContaining(words);
  }

  private ClusterDump read(String text) throws IOException {
    Listing listing = new Listing();
    ObjectFile.read(Files.writeString(folder.resolve("dump"), text), warnings::add, listing::add);
    return ClusterDump.of(listing, QueueTree.automatic(), warnings::add);
  }

  private static String created(int second) {
    return "metadata: {creationTimestamp: '2026-01-01T00:00:%02dZ'}".formatted(second);
  }
}
