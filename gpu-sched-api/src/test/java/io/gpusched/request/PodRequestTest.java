package io.gpusched.request;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.gpusched.resource.Resources;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

class PodRequestTest {
  private static final String NVIDIA = "nvidia.com/gpu";

  @TestFactory
  Stream<DynamicTest> agreesWithKubernetes() throws IOException {
    try (Reader json =
        new InputStreamReader(
            getClass().getResourceAsStream("/kubernetes/pod-requests.json"), UTF_8)) {
      List<JsonElement> rows = JsonParser.parseReader(json).getAsJsonArray().asList();
      assertThat(rows).hasSize(31);
      return rows.stream()
          .map(JsonElement::getAsJsonObject)
          .map(row -> dynamicTest(row.get("name").getAsString(), () -> assertAgrees(row)));
    }
  }

  private static void assertAgrees(JsonObject row) {
    Resources.Builder effective = Resources.builder();
    forEachQuantity(row, "effective", effective::put);
    Resources expected = effective.build();
    for (String form : List.of("spec", "storedSpec")) {
      PodRequest pod = pod(row.getAsJsonObject(form));
      assertThat(pod.effectiveRequest()).as(form).isEqualTo(expected);
      assertThat(pod.toRequest().gpuMillis()).as(form).isEqualTo(1000 * expected.get(NVIDIA));
      assertThat(pod.toRequest().resources())
          .isEqualTo(expected.toBuilder().amount(NVIDIA, 0).build());
    }
  }

  private static PodRequest pod(JsonObject spec) {
    PodRequest.Builder pod = PodRequest.builder();
    if (spec.has("initContainers")) {
      for (JsonElement init : spec.getAsJsonArray("initContainers")) {
        if (init.getAsJsonObject().has("restartPolicy")) {
          pod.sidecar(container(init));
        } else {
          pod.initContainer(container(init));
        }
      }
    }
    spec.getAsJsonArray("containers").forEach(app -> pod.container(container(app)));
    forEachQuantity(spec.getAsJsonObject("resources"), "requests", pod::podRequest);
    forEachQuantity(spec.getAsJsonObject("resources"), "limits", pod::podLimit);
    forEachQuantity(spec, "overhead", pod::overhead);
    return pod.build();
  }

  private static ContainerRequest container(JsonElement json) {
    JsonObject resources = json.getAsJsonObject().getAsJsonObject("resources");
    ContainerRequest.Builder container = ContainerRequest.builder();
    forEachQuantity(resources, "requests", container::request);
    forEachQuantity(resources, "limits", container::limit);
    return container.build();
  }

  private static void forEachQuantity(
      JsonObject parent, String key, BiConsumer<String, String> to) {
    if (parent != null && parent.has(key)) {
      parent
          .getAsJsonObject(key)
          .asMap()
          .forEach((name, json) -> to.accept(name, json.getAsString()));
    }
  }

  private static ContainerRequest gpus(int count) {
    return ContainerRequest.of(Map.of(NVIDIA, Integer.toString(count)));
  }

  private static ContainerRequest claiming(GpuClaim... claims) {
    ContainerRequest.Builder container = ContainerRequest.builder();
    List.of(claims).forEach(container::claim);
    return container.build();
  }

  @Test
  void anInitContainerLargerThanTheAppsSetsTheNeed() {
    PodRequest pod =
        PodRequest.builder().initContainer(gpus(4)).container(gpus(1)).container(gpus(1)).build();
    assertThat(pod.effectiveRequest().get(NVIDIA)).isEqualTo(4);
    assertThat(pod.toRequest().gpuMillis()).isEqualTo(4000);
    assertThat(pod.toRequest().claims())
        .map(GpuClaim::toString)
        .containsExactly("4 x whole nvidia (INIT)", "1 x whole nvidia", "1 x whole nvidia");
  }

  @Test
  void initContainersDoNotAddUp() {
    ContainerRequest init = ContainerRequest.of(Map.of("example.com/gpu-memory", "10G"));
    PodRequest.Builder three =
        PodRequest.builder().initContainer(init).initContainer(init).initContainer(init);
    PodRequest pod = three.build();
    PodRequest longer = three.initContainer(ContainerRequest.of(Map.of())).build();
    assertThat(pod.effectiveRequest())
        .isEqualTo(Resources.of("example.com/gpu-memory", "10G"))
        .isEqualTo(longer.effectiveRequest());
  }

  @Test
  void aSidecarAddsOnlyToTheInitContainersDeclaredAfterIt() {
    PodRequest before =
        PodRequest.builder().sidecar(gpus(1)).initContainer(gpus(4)).container(gpus(2)).build();
    PodRequest after =
        PodRequest.builder().initContainer(gpus(4)).sidecar(gpus(1)).container(gpus(2)).build();
    assertThat(before.toRequest().gpuMillis()).isEqualTo(5000);
    assertThat(after.toRequest().gpuMillis()).isEqualTo(4000);
  }

  @Test
  void slicesKeepTheirOrderAndTakeTheirContainersStage() {
    PodRequest pod =
        PodRequest.builder()
            .initContainer(claiming(GpuClaim.memory("10Gi")))
            .sidecar(claiming(GpuClaim.share(0.1)))
            .container(claiming(GpuClaim.slot(), GpuClaim.share(0.5)))
            .build();
    assertThat(pod.toRequest().claims())
        .map(GpuClaim::toString)
        .containsExactly("1 x 10Gi (INIT)", "1 x 0.1 (SIDECAR)", "1 x slot", "1 x 0.5");
  }

  @Test
  void anInitContainerHasOneClaimForEachVendor() {
    PodRequest twoSlices =
        PodRequest.builder().initContainer(claiming(GpuClaim.slot(), GpuClaim.slot())).build();
    assertRefused(twoSlices::toRequest, "one GPU claim for each vendor");
    ContainerRequest twoVendors = ContainerRequest.of(Map.of(NVIDIA, "1", "amd.com/gpu", "1"));
    assertThat(PodRequest.builder().initContainer(twoVendors).build().toRequest().claims())
        .hasSize(2);
  }

  @Test
  void aGpuInTheOverheadIsHeldThroughout() {
    PodRequest pod = PodRequest.builder().initContainer(gpus(4)).overhead(NVIDIA, "1").build();
    assertThat(pod.toRequest().gpuMillis()).isEqualTo(5000);
  }

  @Test
  void withNoMappingGpusStayPlainCounts() {
    Request request = PodRequest.builder().container(gpus(2)).build().toRequest(GpuMapping.none());
    assertThat(request).isEqualTo(Request.builder().resource(NVIDIA, "2").build());
  }

  @Test
  void aTotalThatDoesNotFitIsRefused() {
    ContainerRequest huge = ContainerRequest.of(Map.of("memory", "7Ei"));
    PodRequest pod = PodRequest.builder().container(huge).container(huge).build();
    assertRefused(pod::effectiveRequest, "memory", "too large");
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> PodRequest.builder().podRequest(NVIDIA, "1"), "pod-level", NVIDIA);
    assertRefused(() -> PodRequest.builder().podLimit("gpu", "1"), "pod-level", "'gpu'");
    assertRefused(() -> ContainerRequest.builder().limit("cpu", "-1"), "cpu: '-1' is negative");
    assertRefused(() -> ContainerRequest.builder().request("", "1"), "resource name");
  }

  @Test
  void everyFieldCountsInEquality() {
    assertDistinct(
        () ->
            List.of(
                ContainerRequest.builder().build(),
                ContainerRequest.builder().request("cpu", "1").build(),
                ContainerRequest.builder().limit("cpu", "1").build(),
                claiming(GpuClaim.slot())));
    assertDistinct(
        () ->
            List.of(
                PodRequest.builder().build(),
                PodRequest.builder().container(gpus(1)).build(),
                PodRequest.builder().sidecar(gpus(1)).build(),
                PodRequest.builder().podRequest("hugepages-2Mi", "2Mi").build(),
                PodRequest.builder().podLimit("hugepages-2Mi", "2Mi").build(),
                PodRequest.builder().overhead("hugepages-2Mi", "2Mi").build()));
    assertThat(PodRequest.builder().sidecar(gpus(1)).build().toString())
        .contains("SIDECAR", NVIDIA);
  }

  private static <T> void assertDistinct(Supplier<List<T>> make) {
    Iterator<T> copies = make.get().iterator();
    assertDistinctValues(value -> copies.next(), make.get());
  }
}
