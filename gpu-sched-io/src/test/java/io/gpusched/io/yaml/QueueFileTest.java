package io.gpusched.io.yaml;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.io.InputFiles;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QueueFileTest extends InputFiles {
  private static final String CLEAN =
      """
      queues:
        - name: research
          guaranteed: {gpu: 16}
          max: {gpu: 32, cpu: 512, memory: 2Ti}
          weight: 2.5
          queues:
            - {name: vision, guaranteed: {gpu: 0.5}, minRuntime: 10m}
            - {name: speech, fence: true, preemptionDelay: 30s}
      """;
  private static final QueueTree EXPECTED =
      QueueTree.of(
          QueueSpec.builder("research")
              .guaranteed(Resources.of("gpu", "16"))
              .max(Limits.builder().gpu("32").cpu("512").memory("2Ti").build())
              .weight(2.5)
              .child(
                  QueueSpec.builder("vision")
                      .guaranteed(Resources.of("gpu", "500m"))
                      .minRuntime(Duration.ofMinutes(10))
                      .build())
              .child(
                  QueueSpec.builder("speech")
                      .fence(true)
                      .preemptionDelay(Duration.ofSeconds(30))
                      .build())
              .build());

  @Test
  void everyKeyIsRead() {
    assertThat(queues(CLEAN)).isEqualTo(EXPECTED);
    assertThat(warnings).isEmpty();
  }

  @Test
  void otherSpellingsAndEncodingsGiveTheSameTree() {
    String typed =
        ("---\n" + CLEAN)
            .replace("\n", "\r\n")
            .replace("minRuntime: 10m", "Min_Runtime: '00:10:00'")
            .replace("gpu: 32", "GPUs: \"32\"")
            .replace(" 2Ti", "\u00a02 TB")
            .replace("2.5", "2,5")
            .replace("true", "Yes");

    assertThat(QueueFile.read(save(typed.getBytes(UTF_16)), warnings::add)).isEqualTo(EXPECTED);
  }

  @Test
  void aliasesAndMergesShareSettings() {
    QueueTree tree =
        queues(
            """
            x-team: &team {weight: 3, max: &cap {gpu: 8}}
            queues:
              - {weight: 4, <<: *team, name: a}
              - {name: b, max: *cap}
            """);

    QueueSpec.Builder capped = QueueSpec.builder("b").max(Limits.of("gpu", "8"));
    assertThat(tree.root().children())
        .containsExactly(
            QueueSpec.builder("a").weight(4).max(Limits.of("gpu", "8")).build(), capped.build());
    assertThat(warnings).isEmpty();
  }

  @Test
  void aMisspeltResourceGetsAWarning() {
    queues("queues: [{name: a, max: {gup: 1, rdma/hca: 2}}]");

    assertThat(warnings).singleElement().asString().contains("'gup'", "'gpu'");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          ``                                             | line 1, column 1  | the file is empty
          queues: []                                     | line 1, column 1  | there are no queues
          - name: a                                      | line 1, column 1  | expected 'queues:'
          queues: {name: a}                              | line 1, column 9  | expected a list
          queues: / - weight: 1                          | line 2, column 3  | has no name
          queues: / - name: a / weight: 2                | line 3, column 1  | Check its indentation
          queues: [{name: a.b}]                          | line 1, column 17 | free of dots
          queues: [{name: a, garanteed: {gpu: 1}}]       | line 1, column 20 | nearest known one is 'guaranteed'
          queues: [{name: a, weight: 1, Weight: 2}]      | line 1, column 31 | given twice
          queues: [{name: a, weight: 0}]                 | line 1, column 28 | above 0
          queues: [{name: a, max: 8}]                    | line 1, column 25 | expected amounts
          queues: [{name: a, max: {gpu: 0,5}}]           | line 1, column 33 | has no amount
          queues: [{name: a, max: {gpu: [1]}}]           | line 1, column 31 | expected one value
          queues: [{name: a, max: {num_gpus: 1}}]        | line 1, column 26 | would bind nothing
          queues: [{name: a, reclaim: always}]           | line 1, column 29 | 'fair-share'
          queues: [{name: a, reclaim: fair-share}]       | line 1, column 17 | no children
          queues: [{name: a, max: {gpu: 1, gpu/T4: 2}}]  | line 1, column 17 | gpu/T4
          queues: [{name: a, minRuntime: soon}]          | line 1, column 32 | not a duration
          queues: / - name: a / - name: a                | line 3, column 9  | two siblings
          queues: [{name: a                              | line 1, column 18 | not valid YAML
          queues: [{name: a}] / --- / queues: []         | line 2, column 1  | single document
          queues: [{[a]: b}]                             | line 1, column 11 | expected one value
          queues: [{name: "\\UFFFFFFFF"}]                 | line 1,           | an escape names no character
          queues: &all [{name: a, queues: *all}]         | line 1, column 33 | names nothing that is complete
          """)
  void aFaultIsNamedWithItsLineAndColumn(String text, String place, String cause) {
    assertRefused(() -> queues(lines(text))).hasMessageContainingAll(place, cause);
  }

  @Test
  void aContradictionNamesTheQueueItsLineAndTheRule() {
    assertRefused(() -> queues(CLEAN.replace("gpu: 0.5", "gpu: 33")))
        .hasMessageContainingAll("line 7", "queue research.vision", "passes the max");
  }

  @Test
  void aTreeMayBeAsDeepAsTheLibraryAllowsAndNoDeeper() {
    assertThat(queues(nested(QueueTree.MAX_DEPTH - 1)).asMap()).hasSize(QueueTree.MAX_DEPTH);
    assertRefused(() -> queues(nested(QueueTree.MAX_DEPTH))).hasMessageContaining("32 levels");
  }

  @Test
  void nestingAliasesAndSizeHaveLimits() {
    StringBuilder doubling = new StringBuilder("x-0: &a0 [1, 1]\n");
    for (int i = 1; i < 60; i++) {
      doubling.append("x-%1$d: &a%1$d [*a%2$d, *a%2$d]\n".formatted(i, i - 1));
    }

    assertRefused(() -> queues(doubling.toString())).hasMessageContaining("200,000 values");
    assertRefused(() -> queues("[".repeat(1_000_000))).hasMessageContaining("80 levels");
    assertRefused(() -> queues("#".repeat(3 << 20))).hasMessageContaining("2 MiB");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "max: {memory: 150}",
        "guaranteed: {Memory: '1.5'}",
        "max: {memory: 2097152}",
        "max: {gpu-memory: 80}",
        "queues: [{name: b, guaranteed: {ephemeral-storage: 500}}]"
      })
  void aSizeWithNoUnitGetsAWarning(String setting) {
    queues("queues: [{name: a, " + setting + "}]");

    assertThat(warnings).singleElement().asString().contains("line 1", "has no unit");
  }

  @Test
  void aSizeThatIsPlainlyMeantGetsNoWarning() {
    queues(
        "queues: [{name: a, max: {memory: 8589934592, gpu-memory: 0, volcano.sh/vgpu-memory: 9}}]");

    assertThat(warnings).isEmpty();
  }

  private static String nested(int levels) {
    return "{" + "queues: [{name: q, ".repeat(levels) + "}]".repeat(levels) + "}";
  }

  @Test
  void quotaByUserModelAndMemoryIsReadHoweverItIsSpelt() {
    QueueTree read =
        queues(
            """
            queues:
              - name: lab
                max: {GPU/h100: 2.5, gpu_memory: 24 GB}
                max_per_user: {GPUs: 2}
                Reclaim: Fair Share
                provisional: no
                queues: [{name: x}]
            """);

    assertThat(read)
        .isEqualTo(
            QueueTree.of(
                QueueSpec.builder("lab")
                    .max(Limits.builder().put("gpu/H100", "2.5").put("gpu-memory", "24Gi").build())
                    .maxPerUser(Limits.of("gpu", "2"))
                    .reclaim(QueueSpec.Reclaim.FAIR_SHARE)
                    .provisional(false)
                    .child(QueueSpec.of("x"))
                    .build()));
  }

  @Test
  void anotherNameForGpusIsReadInTheUnitsOfTheUsualOne() {
    assertThat(queues("queues: [{name: a, max: {nvidia.com/gpu: 2.5, vram: 160GB}}]"))
        .isEqualTo(queues("queues: [{name: a, max: {gpu: 2.5, gpu-memory: 160GB}}]"));
  }
}
