package io.gpusched.testkit.jqwik;

import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/** Builds trees from the leaves up, so that none contradicts itself. */
final class QueueTrees {
  private static final List<String> TOP_NAMES = List.of("a", "ab", "c");
  private static final List<String> CHILD_NAMES = List.of("x", "y");
  private static final int UNSET = -1;

  /** The settings that few queues have. */
  private enum Extra {
    NONE,
    MAX_PER_USER,
    FAIR_SHARE,
    NOT_PROVISIONAL,
    MODEL_GUARANTEE,
    MODEL_MAX,
    MEMORY_MAX
  }

  /** The guarantee and the maximum are what the queue adds to those below it, in thousandths. */
  private record Settings(
      int gpuGuarantee,
      boolean guaranteesCpu,
      int gpuMax,
      int weight,
      boolean fence,
      int delaySeconds,
      int minRuntimeSeconds,
      Extra extra) {

    QueueSpec toQueue(String name, List<QueueSpec> children) {
      QueueSpec.Builder queue = QueueSpec.builder(name).children(children);
      Resources below =
          children.stream().map(QueueTrees::promised).reduce(Resources.none(), Resources::plus);
      long guaranteed = below.gpuMillis() + Math.max(0, gpuGuarantee);
      boolean byModel = extra == Extra.MODEL_GUARANTEE && children.isEmpty();
      queue.guaranteed(
          Resources.builder()
              .amount(
                  byModel ? Resources.gpuModel("T4") : Resources.GPU,
                  gpuGuarantee == UNSET ? 0 : guaranteed)
              .amount(Resources.CPU, guaranteesCpu ? below.cpuMillis() + 4000 : 0)
              .build());
      Limits.Builder max = Limits.builder();
      if (gpuMax != UNSET) {
        long least =
            children.stream().mapToLong(QueueTrees::largestMax).reduce(guaranteed, Math::max);
        max.amount(Resources.GPU, least + gpuMax);
      }
      if (extra == Extra.MODEL_MAX && gpuMax == UNSET && children.isEmpty()) {
        max.amount(Resources.gpuModel("t4"), 1500);
      } else if (extra == Extra.MEMORY_MAX) {
        max.put(Resources.GPU_MEMORY, "100Gi");
      } else if (extra == Extra.MAX_PER_USER) {
        queue.maxPerUser(Limits.of(Resources.GPU, "2"));
      } else if (extra == Extra.FAIR_SHARE && !children.isEmpty()) {
        queue.reclaim(QueueSpec.Reclaim.FAIR_SHARE);
      } else if (extra == Extra.NOT_PROVISIONAL) {
        queue.provisional(false);
      }
      queue.max(max.build());
      if (delaySeconds != UNSET) {
        queue.preemptionDelay(Duration.ofSeconds(delaySeconds));
      }
      if (minRuntimeSeconds != UNSET) {
        queue.minRuntime(Duration.ofSeconds(minRuntimeSeconds));
      }
      return queue.weight(weight).fence(fence).build();
    }
  }

  private QueueTrees() {}

  static Arbitrary<QueueTree> arbitrary() {
    Arbitrary<List<QueueSpec>> children =
        Choices.mostly(3, 0, 1, 2, 2)
            .flatMap(count -> named(CHILD_NAMES.subList(0, count), Arbitraries.just(List.of())));
    Arbitrary<List<QueueSpec>> top =
        Arbitraries.of(2, 3, 3, 1).flatMap(count -> named(TOP_NAMES.subList(0, count), children));
    Arbitrary<Settings> plain =
        Choices.mostly(3, Extra.NONE, Extra.FAIR_SHARE)
            .map(extra -> new Settings(UNSET, false, UNSET, 1, false, UNSET, UNSET, extra));
    Arbitrary<Settings> root = Arbitraries.frequencyOf(Tuple.of(4, plain), Tuple.of(1, settings()));
    return Combinators.combine(root, top)
        .as((settings, queues) -> QueueTree.of(settings.toQueue(QueueTree.ROOT, queues)));
  }

  private static Arbitrary<List<QueueSpec>> named(
      List<String> names, Arbitrary<List<QueueSpec>> children) {
    return Combinators.combine(
            settings().list().ofSize(names.size()), children.list().ofSize(names.size()))
        .as(
            (settings, below) ->
                IntStream.range(0, names.size())
                    .mapToObj(i -> settings.get(i).toQueue(names.get(i), below.get(i)))
                    .toList());
  }

  private static Arbitrary<Settings> settings() {
    return Combinators.combine(
            Choices.mostly(4, UNSET, 0, 500, 1000, 2000, 2000, 3000, 4000),
            Choices.mostly(7, false, true),
            Choices.mostly(10, UNSET, 0, 1000, 2500, 4000),
            Choices.mostly(3, 1, 2),
            Choices.mostly(9, false, true),
            Choices.mostly(12, UNSET, 0, 30, 900),
            Choices.mostly(12, UNSET, 0, 60, 1200),
            Choices.mostly(6, Extra.NONE, Extra.values()))
        .as(Settings::new);
  }

  private static Resources promised(QueueSpec queue) {
    return queue.children().stream()
        .map(QueueTrees::promised)
        .reduce(Resources.none(), Resources::plus)
        .max(queue.guaranteed())
        .max(
            Resources.builder()
                .amount(Resources.GPU, queue.guaranteed().get(Resources.gpuModel("T4")))
                .build());
  }

  private static long largestMax(QueueSpec queue) {
    return queue.children().stream()
        .mapToLong(QueueTrees::largestMax)
        .reduce(
            queue
                .max()
                .get(Resources.GPU)
                .orElse(queue.max().get(Resources.gpuModel("T4")).orElse(0)),
            Math::max);
  }
}
