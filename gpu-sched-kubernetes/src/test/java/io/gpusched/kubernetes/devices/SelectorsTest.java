package io.gpusched.kubernetes.devices;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** The expressions that people write in device classes and claims. */
final class SelectorsTest {
  private static final Device CARD =
      Device.of(
          "n1",
          YAMLMapper.shared()
              .readTree(
                  """
      name: gpu-0
      attributes:
        type: {string: gpu}
        productName: {string: NVIDIA H100 80GB HBM3}
        cudaComputeCapability: {version: 9.0.0}
        minor: {int: 3}
        resource.kubernetes.io/numaNode: {ints: [1, 0]}
        resource.kubernetes.io/pcieRoot: {string: 'pci0000:00'}
      capacity: {memory: {value: 80Gi}}
      """));

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      device.driver == 'gpu.nvidia.com' && device.attributes['gpu.nvidia.com'].type == 'gpu' ; true
      device.attributes['gpu.nvidia.com'].productName.lowerAscii().matches('^.*h100.*$')      ; true
      device.capacity['gpu.nvidia.com'].memory.compareTo(quantity('80Gi')) >= 0               ; true
      device.capacity['gpu.nvidia.com'].memory.isGreaterThan(quantity('80Gi'))                ; false
      device.capacity['gpu.nvidia.com'].memory == quantity('81920Mi')                         ; true
      device.attributes['gpu.nvidia.com'].cudaComputeCapability.isLessThan(semver('10.0.0'))  ; true
      device.attributes['gpu.nvidia.com'].cudaComputeCapability.major() == 9                  ; true
      0 in device.attributes['resource.kubernetes.io'].numaNode                               ; true
      device.attributes['gpu.nvidia.com'].minor in [0, 1]                                     ; false
      cel.bind(gpu, device.attributes['gpu.nvidia.com'], gpu.type == 'gpu' && gpu.minor > 2)  ; true
      device.attributes['gpu.nvidia.com'].?profile.orValue('none') == 'none'                  ; true
      has(device.attributes['other.example.com'].speed)                                       ; false
      device.attributes['resource.kubernetes.io'].pcieRoot.startsWith('pci0000')              ; true
      """)
  void anExpressionIsEvaluatedAsKubernetesDoes(String expression, boolean picks) {
    assertThat(Selectors.compile(expression).test(CARD)).isEqualTo(picks);
  }

  @Test
  void ofSeveralNumaNodesTheFirstIsTheCardsOwn() {
    assertThat(CARD.toGpu(0).numaNode()).hasValue(1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
      device.attributes['gpu.nvidia.com'].profile == '1g.10gb'  ; fails on the device n1/gpu-0
      device.capacity['gpu.nvidia.com'].memory.sign() > 0       ; undeclared reference to 'sign'
      """)
  void oneThatCannotBeEvaluatedIsRefusedWithTheCause(String expression, String words) {
    assertThatThrownBy(() -> Selectors.compile(expression).test(CARD)).hasMessageContaining(words);
  }
}
