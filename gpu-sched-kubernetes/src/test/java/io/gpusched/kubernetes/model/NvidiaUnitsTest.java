package io.gpusched.kubernetes.model;

import static io.gpusched.kubernetes.rig.Specs.node;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a unit of each of the device plugin's resources is worth. */
final class NvidiaUnitsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      gpu: 8                | gpu.product: H100, gpu.count: 8                         | 8000 | H100
      gpu: 10               | gpu.product: T4-SHARED, gpu.count: 1, gpu.replicas: 10  | 1000 | T4
      gpu: 9                | gpu.product: T4-SHARED, gpu.replicas: 3                 | 2997 | T4
      gpu: 8                | gpu.product: T4, gpu.count: 2                           | 2000 | T4
      gpu.shared: 4         | gpu.product: T4, gpu.count: 1, gpu.replicas: 4          | 1000 | T4
      gpu: 1, gpu.shared: 4 | gpu.product: T4, gpu.count: 2, gpu.replicas: 4          | 2000 | T4
      gpu: 7                | gpu.product: A100-MIG-1g.5gb, gpu.count: 7              | 994  | A100
      gpu: 14               | gpu.product: A100-MIG-1g.5gb-SHARED, gpu.replicas: 2    | 994  | A100
      gpu: 1, mig-3g.20gb: 2 | gpu.product: A100, mig-3g.20gb.count: 2                | 1856 | A100
      mig-1g.6gb: 4         | gpu.product: NVIDIA-A30                                 | 1000 | NVIDIA-A30
      mig-1g.5gb.shared: 4  | mig-1g.5gb.product: A100-MIG-1g.5gb, mig-1g.5gb.replicas: 2 | 284 | A100
      """)
  void aNodeHasAsManyGpusAsItHasCards(String offered, String labels, long millis, String model) {
    Node node =
        Nodes.read(
            node(
                "n1",
                0,
                "status: {allocatable: {" + prefixed(offered) + "}}",
                "metadata: {labels: {" + prefixed(labels) + "}}"));

    assertThat(node.capacity().gpuMillis()).isEqualTo(millis);
    assertThat(node.gpus()).allMatch(gpu -> gpu.model().equals(Optional.of(model)));
  }

  private static String prefixed(String entries) {
    return entries.replaceAll("([\\w.-]+): ([\\w.-]+)", "nvidia.com/$1: '$2'");
  }
}
