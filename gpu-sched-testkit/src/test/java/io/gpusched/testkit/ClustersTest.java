package io.gpusched.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ClustersTest {
  @Test
  void racksNameAndLabelTheirNodes() {
    assertThat(Clusters.racks(2, 2, 8, Gpus.b200()))
        .extracting(node -> node.name() + " in " + node.labels().get(Clusters.RACK))
        .containsExactly("r1-n1 in r1", "r1-n2 in r1", "r2-n1 in r2", "r2-n2 in r2");
  }
}
