package io.gpusched.request;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.gpusched.resource.Resources;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RequestTest {
  @Test
  void holdsHostResourcesAndClaims() {
    Request request = Request.builder().cpu("2").memory("1Gi").gpus(4).build();
    assertThat(request.resources()).isEqualTo(Resources.builder().cpu("2").memory("1Gi").build());
    assertThat(request.claims()).containsExactly(GpuClaim.whole(4));
    assertThat(request).hasToString("Request[{cpu=2, memory=1Gi}, GPUs [4 x whole]]");
    assertThat(request.toBuilder().gpus(0).build().claims()).isEmpty();
  }

  @Test
  void computeAddsUpOverClaimsAndDevices() {
    GpuClaim quarterOfThree = GpuClaim.builder().count(3).share(0.25).build();
    Request request =
        Request.builder().gpus(1).claim(quarterOfThree).claim(GpuClaim.memory("1Gi")).build();
    assertThat(request.gpuMillis()).isEqualTo(1750);
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> Request.gpus(-1), "GPU count must be from 0", "-1");
    assertRefused(Request.builder().resource("gpu", "1")::build, "with a claim");
    Request.Builder full = Request.builder().claims(Collections.nCopies(64, GpuClaim.slot()));
    assertThat(full.build().claims()).hasSize(Request.MAX_CLAIMS);
    assertRefused(full.claim(GpuClaim.slot())::build, "claims of a request", "65");
  }

  @Test
  void theStandardMappingTurnsVendorsNamesIntoClaims() {
    Resources asked =
        Resources.parse(
            Map.of(
                "cpu", "1", "nvidia.com/gpu", "2", "amd.com/gpu", "1", "gpu.intel.com/i915", "3"));
    Request request = GpuMapping.standard().toRequest(asked);
    assertThat(request.resources()).isEqualTo(Resources.of("cpu", "1"));
    assertThat(request.claims())
        .map(GpuClaim::toString)
        .containsExactly("1 x whole amd", "3 x slot intel", "2 x whole nvidia");
  }

  @Test
  void aMappingTakesNamesOfTheUsersOwn() {
    GpuMapping mapping = GpuMapping.none().with("example.com/half", GpuClaim.share(0.5));
    assertThat(mapping.asMap()).containsExactly(entry("example.com/half", GpuClaim.share(0.5)));
    assertThat(mapping).hasToString("{example.com/half=1 x 0.5}");
    assertThat(mapping.toRequest(Resources.of("example.com/half", "2")))
        .isEqualTo(Request.of(GpuClaim.builder().count(2).share(0.5).build()));
    assertThat(GpuMapping.none().asMap()).isEmpty();
  }

  @Test
  void theLibrarysOwnNamesCannotBeMapped() {
    for (String name : List.of("gpu", "cpu", "memory")) {
      assertRefused(() -> GpuMapping.none().with(name, GpuClaim.whole(1)), "mapped name", name);
    }
  }

  @Test
  void aMappingRefusesCountsThatMakeNoSense() {
    assertRefused(() -> GpuMapping.none().with("pair", GpuClaim.whole(2)), "pair", "2");
    assertRefused(
        () -> GpuMapping.standard().toRequest(Resources.of("nvidia.com/gpu", "4294967297")),
        "nvidia.com/gpu",
        "4294967297");
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(Request.gpus(0), Request.gpus(1), Request.builder().cpu("1").build()));
    assertDistinctValues(
        value -> value.with("a", GpuClaim.slot()),
        Stream.of(GpuMapping.none(), GpuMapping.standard())
            .map(mapping -> mapping.with("a", GpuClaim.slot()))
            .toList());
  }
}
