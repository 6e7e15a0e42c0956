package io.gpusched.queue;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class QueueTreeTest {
  private static QueueSpec.Builder queue(String name) {
    return QueueSpec.builder(name);
  }

  private static QueueSpec.Builder guaranteed(String name, String gpus) {
    return queue(name).guaranteed(Resources.of("gpu", gpus));
  }

  private static QueueSpec.Builder limited(String name, String gpus) {
    return queue(name).max(Limits.of("gpu", gpus));
  }

  private static QueueSpec.Builder under(QueueSpec.Builder parent, QueueSpec.Builder... children) {
    return parent.children(Stream.of(children).map(QueueSpec.Builder::build).toList());
  }

  private static QueueTree tree(QueueSpec.Builder... top) {
    return QueueTree.of(Stream.of(top).map(QueueSpec.Builder::build).toList());
  }

  @Test
  void aNameThatStartsWithAnotherIsNotBelowIt() {
    QueueTree tree = tree(under(limited("a", "1"), queue("b")), guaranteed("ab", "8"));
    assertThat(tree.asMap().keySet()).containsExactly("root", "a", "a.b", "ab");
    assertThat(tree.asMap().get("a").children()).containsExactly(QueueSpec.of("b"));
    assertThat(QueueTree.normalize("rooted.a")).isEqualTo("rooted.a");
  }

  @Test
  void onlyLeavesTakeWorkloads() {
    QueueTree tree = tree(under(queue("a"), queue("b")));
    assertThat(Stream.of("a.b", "root.a.b", "a", "b", "root").filter(tree::accepts))
        .containsExactly("a.b", "root.a.b");
    assertThat(tree.isAutomatic()).isFalse();
  }

  @Test
  void theAutomaticTreeTakesAnyPathButTheRoot() {
    assertThat(QueueTree.of()).isEqualTo(QueueTree.automatic());
    assertThat(QueueTree.automatic().accepts("any.team")).isTrue();
    assertThat(QueueTree.automatic().accepts("root")).isFalse();
  }

  @Test
  void aLoneQueueNamedRootIsTheRoot() {
    QueueSpec root = limited("root", "8").child(QueueSpec.of("a")).build();
    assertThat(QueueTree.of(root).root()).isEqualTo(root);
    assertThat(QueueTree.of(root))
        .hasToString("root[guaranteed {}, max {gpu=8}, [a[guaranteed {}, max {}]]]");
  }

  @Test
  void aGuaranteeOfZeroInParentAndChildIsValid() {
    Resources parent = Resources.parse(Map.of("gpu", "32", "hugepages", "0"));
    Resources child = Resources.parse(Map.of("gpu", "8", "hugepages", "0"));
    QueueTree tree = tree(under(queue("p").guaranteed(parent), queue("c").guaranteed(child)));
    assertThat(tree.accepts("p.c")).isTrue();
  }

  @Test
  void promisesMayMeetTheirBoundsExactly() {
    QueueSpec.Builder parent = guaranteed("p", "8").max(Limits.of("gpu", "8"));
    QueueTree tree =
        tree(under(parent, guaranteed("a", "5").max(Limits.of("gpu", "8")), guaranteed("b", "3")));
    assertThat(tree.asMap()).hasSize(4);
  }

  @Test
  void aChildMayBeGuaranteedWhatItsParentDoesNotName() {
    QueueTree tree =
        tree(under(guaranteed("p", "1"), queue("c").guaranteed(Resources.of("cpu", "9"))));
    assertThat(tree.accepts("p.c")).isTrue();
  }

  @Test
  void namesMustTellQueuesApart() {
    assertRefused(() -> tree(under(queue("p"), queue("a"), queue("a"))), "queue p.a: two siblings");
    assertRefused(() -> tree(queue("root"), queue("a")), "queue root: only the root");
  }

  @Test
  void aMaxMayNotPassAnyMaxAboveIt() {
    assertRefused(
        () -> tree(under(limited("p", "4"), under(queue("m"), limited("c", "5")))),
        "queue p.m.c: its max {gpu=5} passes the max above it, {gpu=4}");
  }

  @Test
  void aGuaranteeMayNotPassItsOwnMaxOrOneAboveIt() {
    assertRefused(
        () -> tree(guaranteed("a", "1").max(Limits.of("gpu", "0"))),
        "queue a: its guarantee {gpu=1} passes the max {gpu=0}");
    assertRefused(
        () -> tree(under(limited("p", "4"), guaranteed("c", "5"))), "queue p.c: its guarantee");
  }

  @Test
  void queuesMayNotBeGuaranteedMoreThanAnAncestor() {
    assertRefused(
        () -> tree(under(guaranteed("p", "8"), guaranteed("a", "5"), guaranteed("b", "4"))),
        "queue p: its children are guaranteed {gpu=9}, more than its own {gpu=8}");
    assertRefused(
        () -> tree(under(guaranteed("p", "8"), under(queue("m"), guaranteed("c", "9")))),
        "queue p: its children are guaranteed {gpu=9}");
  }

  @Test
  void guaranteesTogetherMayNotPassTheMaxAboveThem() {
    assertRefused(
        () -> tree(under(limited("p", "8"), guaranteed("a", "5"), guaranteed("b", "4"))),
        "queue p: its children are guaranteed {gpu=9}, more than the max {gpu=8}");
  }

  @Test
  void guaranteesThatOverflowTogetherAreRefused() {
    Resources huge = Resources.of("memory", "7Ei");
    assertRefused(
        () -> tree(queue("a").guaranteed(huge), queue("b").guaranteed(huge)),
        "queue root",
        "memory");
  }

  @Test
  void depthIsLimitedCountingTheRoot() {
    QueueSpec chain = QueueSpec.of("q");
    for (int levels = 2; levels < QueueTree.MAX_DEPTH; levels++) {
      chain = queue("q").child(chain).build();
    }
    assertThat(QueueTree.of(chain).asMap()).hasSize(QueueTree.MAX_DEPTH);
    QueueSpec deeper = queue("q").child(chain).build();
    assertRefused(() -> QueueTree.of(deeper), "depth", "33");
  }

  @Test
  void sizeIsLimited() {
    List<QueueSpec> queues =
        IntStream.rangeClosed(0, QueueTree.MAX_QUEUES)
            .mapToObj(i -> QueueSpec.of("q" + i))
            .toList();
    assertThat(QueueTree.of(queues.subList(1, queues.size())).accepts("q1")).isTrue();
    assertRefused(() -> QueueTree.of(queues), "number of queues", "100001");
    String longName = "q".repeat(600);
    assertRefused(() -> tree(under(queue(longName), queue(longName))), "queue path");
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> queue("a.b"), "queue name", "'a.b'");
    for (double weight : new double[] {0, -1, Double.NaN, Double.POSITIVE_INFINITY}) {
      assertRefused(() -> queue("a").weight(weight), "weight of queue a", "" + weight);
    }
    assertRefused(() -> queue("a").minRuntime(Duration.ofSeconds(-1)), "minRuntime of queue a");
    assertRefused(() -> queue("a").preemptionDelay(Duration.ofDays(36_526)), "100 years");
    for (String path : List.of(".a", "a.", "a..b", " ")) {
      assertRefused(() -> QueueTree.normalize(path), "queue", "'" + path + "'");
    }
  }

  @Test
  void aQueueKeepsWhatItWasGiven() {
    Duration second = Duration.ofSeconds(1);
    assertThat(
            queue("a")
                .weight(2)
                .fence(true)
                .preemptionDelay(second)
                .minRuntime(Duration.ZERO)
                .build())
        .returns(2.0, QueueSpec::weight)
        .returns(true, QueueSpec::isFence)
        .returns(Optional.of(second), QueueSpec::preemptionDelay)
        .returns(Optional.of(Duration.ZERO), QueueSpec::minRuntime)
        .hasToString("a[guaranteed {}, max {}, fence]");
    assertThat(QueueSpec.of("a"))
        .returns(1.0, QueueSpec::weight)
        .returns(false, QueueSpec::isFence);
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                queue("a"),
                queue("b"),
                guaranteed("a", "1"),
                limited("a", "1"),
                queue("a").weight(2),
                queue("a").fence(true),
                queue("a").minRuntime(Duration.ZERO),
                queue("a").preemptionDelay(Duration.ZERO),
                under(queue("a"), queue("b")))
            .map(QueueSpec.Builder::build)
            .toList());
    assertDistinctValues(value -> QueueTree.of(value.root()), List.of(tree(), tree(queue("a"))));
  }
}
