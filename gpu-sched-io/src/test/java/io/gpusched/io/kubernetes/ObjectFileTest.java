package io.gpusched.io.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.io.InputFiles;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ObjectFileTest extends InputFiles {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "kind: List\nitems:\n- {a: 1, b: null}\n- {a: [1.10, true]}\n",
        "a: 1\n---\na: [1.10, true]\n---\n",
        "{\"items\": [{\"a\": 1}, {\"a\": [1.10, true]}]}",
        "{\"a\": 1}\n{\"a\": [1.10, true]}"
      })
  void aListAndAStreamGiveTheSameObjects(String text) {
    List<Map<String, Object>> objects = new ArrayList<>();

    ObjectFile.read(
        save(text),
        warnings::add,
        object -> {
          objects.add(object);
          return Optional.empty();
        });

    assertThat(objects).containsExactly(Map.of("a", 1), Map.of("a", List.of("1.10", true)));
  }

  static Stream<Arguments> faults() {
    return Stream.of(
        Arguments.of("NAME STATUS\nn1 Ready\n", "line 1, column 1: expected a Kubernetes object"),
        Arguments.of("{\"items\": [", "not valid YAML or JSON"),
        Arguments.of("items:\n- a: [\n", "not valid YAML or JSON"),
        Arguments.of("items:\n- 3\n", "line 2, column 3: expected a Kubernetes object"),
        Arguments.of("a: &a [1]\nb: *a", "an alias"),
        Arguments.of("a: " + "[".repeat(101) + "]".repeat(101), "limit of 100 levels"),
        Arguments.of("{\"a\": " + "[".repeat(1_000_000), "limit of 100 levels"),
        Arguments.of("{\"a\": [" + "0,".repeat(500_000) + "0]}", "500,000 values"),
        Arguments.of("a: " + "x".repeat(3 << 20), "limit of 2 MiB"),
        Arguments.of("{}\n".repeat(2_000_001), "line 2000001, column 1: past the limit"));
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("faults")
  void aFaultIsNamedWithItsPlace(String text, String words) {
    assertRefused(() -> ObjectFile.read(save(text), warnings::add, object -> Optional.empty()))
        .hasMessageContaining(words);
  }

  @Test
  void aDumpHasTheLimitsOfATableOfNodes() throws IOException {
    assertRefused(() -> readAsNodes(save("{}\n".repeat(200_001)), 0))
        .hasMessageContainingAll("line 200001", "200,000 nodes");
    assertRefused(() -> readAsNodes(save("items:\n" + "- {}\n".repeat(1001)), 1000))
        .hasMessageContainingAll("line 1002", "1,000,000 GPUs");
    Path huge = save("{}");
    try (RandomAccessFile sparse = new RandomAccessFile(huge.toFile(), "rw")) {
      sparse.setLength((256 << 20) + 1L);
    }
    assertRefused(() -> readAsNodes(huge, 0)).hasMessageContaining("256 MiB");
  }

  private void readAsNodes(Path file, int gpus) {
    Optional<Node> node = Optional.of(Node.builder("n").gpus(gpus).build());
    ObjectFile.read(file, warnings::add, object -> node);
  }
}
