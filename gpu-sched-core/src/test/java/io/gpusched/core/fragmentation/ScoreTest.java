package io.gpusched.core.fragmentation;

import static io.gpusched.core.fragmentation.Bench.gpusAndCores;
import static io.gpusched.core.fragmentation.Bench.node;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Each term of the score, against values worked out from the weights in docs/scoring.md. */
class ScoreTest {
  /** The tie-breaks on an empty node, for each of its GPUs. */
  private static final double TIE = 0.004 + 0.0001;

  private final Bench bench = new Bench();
  private double turnover;

  private NodeValue value(NodeState node) {
    return new NodeValue(bench.model(turnover), node.kind(), node);
  }

  private void assertScore(NodeState node, Request request, double gpus) {
    assertThat((double) value(node).nodeScore(node, bench.shape(request)) / NodeValue.GPU)
        .isCloseTo(gpus, within(1e-5));
  }

  private static Request shares(int count, double share) {
    return Request.of(GpuClaim.builder().count(count).share(share).build());
  }

  @Test
  void withNothingLearntAReplicaCostsTheGpusThatItTakes() {
    NodeState node = bench.add(node("n", 4));
    assertScore(node, Request.gpus(0), -4 * TIE);
    assertScore(node, Request.gpus(1), -1 - 4 * TIE);
    assertScore(node, Request.gpus(4), -4 - 4 * TIE);
    assertScore(
        node,
        Request.builder().claim(GpuClaim.whole(1)).claim(GpuClaim.whole(2)).build(),
        -3 - 4 * TIE);
  }

  @Test
  void aReplicaThatPlainlyLacksRoomHasNoScore() {
    NodeState node = bench.add(node("n", 2).cpu("4"));
    for (Request request :
        List.of(Request.gpus(3), gpusAndCores(1, 5), Request.of(GpuClaim.memory("41Gi")))) {
      assertThat(value(node).nodeScore(node, bench.shape(request))).isEqualTo(NodeValue.NO_FIT);
    }
  }

  @Test
  void aShareAlsoPaysForTheSplinterThatItLeaves() {
    NodeState node = bench.add(node("n", 4));
    assertScore(node, shares(1, 0.25), -0.25 - 0.04 * 0.75 * 0.25 - 4 * TIE);
    assertScore(node, shares(2, 0.25), -0.5 - 2 * 0.04 * 0.75 * 0.25 - 4 * TIE);
  }

  @Test
  void aShareIsScoredOnTheDeviceWhoseSplinterItShrinks() {
    NodeState node = bench.add(node("n", 2));
    bench.start(shares(1, 0.5), "n", "1");
    double ties = 0.004 * 1.5 + 0.0001 * 2;
    assertScore(node, shares(1, 0.25), -0.25 + 0.04 * (0.25 - 0.75 * 0.25) - ties);
    Shape shape = bench.shape(shares(1, 0.25));
    assertThat((double) value(node).deviceScore(node, 0, shape, shape.claim(0)) / NodeValue.GPU)
        .isCloseTo(-0.25 - 0.04 * 0.75 * 0.25 - ties, within(1e-5));
  }

  @Test
  void whereWorkEndsEachFreeGpuOnTheNodeCountsAgainstIt() {
    turnover = 0.5;
    assertScore(bench.add(node("n", 4)), Request.gpus(1), -1 - 4 * TIE - 4 * 0.05 * 0.5);
  }

  @Test
  void takingCoresCostsTheGpusThatWouldGoUnusedForWantOfThem() {
    NodeState node = bench.add(node("n", 4).cpu("32"));
    bench.seen(1, gpusAndCores(1, 16));
    double before = 4 * (1 - 0.7 * 0.5 * 0.5);
    assertScore(node, gpusAndCores(0, 16), 4 * (1 - 0.7 * 0.75 * 0.75) - before - 4 * TIE);
    assertScore(node, gpusAndCores(2, 16), 2 * (1 - 0.7 * 0.5 * 0.5) - before - 4 * TIE);
  }

  @Test
  void shortagesOfTwoResourcesMultiply() {
    NodeState node = bench.add(node("n", 1).cpu("8").resource("hca", "2"));
    Request need = gpusAndCores(1, 16).toBuilder().resource("hca", "4").build();
    bench.seen(1, need);
    assertScore(node, Request.gpus(1), -(1 - 0.7 * (1 - 0.75 * 0.75)) - TIE);
  }

  @Test
  void aDeviceThatChoosyRequestsNeedCostsTheirDemandOverItsSupply() {
    NodeState wanted = bench.add(Node.builder("wanted").gpus(2, "H100", "80Gi"));
    NodeState other = bench.add(node("other", 6));
    bench.seen(3, Request.gpus(1), "H100").seen(3, Request.gpus(1));
    assertScore(wanted, Request.gpus(1), -1 - 0.25 * (0.5 / 0.25) - 2 * TIE);
    assertScore(other, Request.gpus(1), -1 - 6 * TIE);
  }

  @Test
  void aRequestThatNoDeviceSuitsPressesOnNothing() {
    NodeState node = bench.add(node("n", 4));
    bench.seen(1, Request.gpus(2), "H100").seen(1, Request.gpus(8));
    assertScore(node, Request.gpus(1), -1 - 4 * TIE);
  }

  @Test
  void breakingUpANodeCostsEachWideRequestThatItCanNoLongerHold() {
    NodeState large = bench.add(node("large", 4));
    NodeState small = bench.add(node("small1", 2));
    bench.add(node("small2", 2));
    bench.seen(1, Request.gpus(4)).seen(1, Request.gpus(2)).seen(2, Request.gpus(1));
    double four = 0.15 * 4 * (0.5 / 0.5);
    double two = 0.15 * 2 * (0.25 / 1);
    assertScore(large, Request.gpus(2), -2 - four - 4 * TIE);
    assertScore(large, Request.gpus(3), -3 - four - two - 4 * TIE);
    assertScore(small, Request.gpus(1), -1 - two - 2 * TIE);
  }

  @Test
  void soDoesTakingTheCoresThatAWideRequestNeeds() {
    NodeState node = bench.add(node("n", 2).cpu("64"));
    bench.seen(1, gpusAndCores(2, 16));
    assertScore(node, gpusAndCores(0, 48), -2 * TIE);
    assertScore(node, gpusAndCores(0, 56), -2 * 0.7 * 0.25 - 0.15 * 2 - 2 * TIE);
  }

  @Test
  void theHeaviestKindsOfWideRequestStandForTheRest() {
    NodeState node = bench.add(node("n", 4));
    for (int kind = 0; kind < 32; kind++) {
      bench.seen(1, Request.gpus(2), "A100", "kind" + kind);
      bench.seen(1, Request.gpus(4), "A100", "kind" + kind);
    }
    assertScore(node, Request.gpus(1), -1 - 0.15 * 4 - 4 * TIE);
  }

  @Test
  void aNodeIsOpenedByTheFirstReplicaThatLeavesSomeOfItsGpusUnused() {
    NodeState node = bench.add(node("n", 2));
    assertThat(
            Stream.of(Request.gpus(0), shares(1, 0.5), Request.gpus(1), Request.gpus(2))
                .map(request -> value(node).isOpenedBy(bench.shape(request))))
        .containsExactly(false, true, true, false);
    NodeState busy = bench.add(node("busy", 4));
    bench.start(Request.gpus(1), "busy", "0");
    assertThat(value(busy).isOpenedBy(bench.shape(Request.gpus(1)))).isFalse();
  }

  @Test
  void openingCostsATenthAtOneAndAHalfPercentLooseAndGrowsAsTheSquareUpToOne() {
    List<NodeState> nodes =
        IntStream.range(0, 100).mapToObj(n -> bench.add(node("n" + n, 2))).toList();
    LeastFragmentation policy = bench.policy();
    Shape shape = bench.shape(Request.gpus(1));
    int loose = 0;
    for (double cost : new double[] {0, 0.1, 0.4, 0.9, 1}) {
      assertThat(policy.nodeScore(nodes.get(99), shape))
          .isCloseTo(-1 - 2 * TIE - cost, within(1e-5));
      for (int more = 0; more < 3; more++) {
        bench.start(Request.gpus(1), "n" + loose++, "0");
      }
    }
  }

  @Test
  void thePolicyMeasuresHowFastWorkEndsBetweenItsUpdates() {
    NodeState node = bench.add(node("n", 1));
    LeastFragmentation policy = bench.policy();
    Shape shape = bench.shape(Request.gpus(1));
    policy.observe(new Demand.Group(shape, 1));
    assertThat(policy.nodeScore(node, shape)).isCloseTo(-1 - TIE, within(1e-5));
    bench.ledger.release(bench.start(Request.gpus(1), "n", "0"), Instant.EPOCH);
    policy.observe(new Demand.Group(shape, 1));
    assertThat(policy.nodeScore(node, shape)).isCloseTo(-1 - TIE - 0.05, within(1e-5));
  }

  @Test
  void aMemorySliceInTheMixCountsAsItsMeanPartOfTheDevicesThatSuitIt() {
    bench.add(node("three", 3));
    bench.add(Node.builder("one").gpus(1, "H100", "80Gi"));
    bench.add(Node.builder("too-small").gpus(4, "T4", "16Gi"));
    Shape slice = bench.shape(Request.of(GpuClaim.memory("20Gi")));
    assertThat(bench.fleet().share(slice, slice.claim(0))).isEqualTo((3 * 500 + 250) / 4);
    Shape unsuited = bench.shape(Request.of(GpuClaim.builder().share(0.3).memory("100Gi").build()));
    assertThat(bench.fleet().share(unsuited, unsuited.claim(0))).isEqualTo(300);
  }

  @Test
  void eachDeviceOfAClaimCountsInTheMix() {
    bench.add(node("n", 2));
    bench.seen(10, shares(1, 0.8)).seen(50, shares(2, 0.2));
    double[] byShare = new double[1001];
    byShare[800] = 10;
    byShare[200] = 100;
    assertThat(bench.model(0).worth.of(200)).isEqualTo(new DeviceWorth(byShare).of(200));
  }

  @Test
  void aShortageIsTheMeanSquareOverTheMixByDemandForGpus() {
    bench.add(node("n", 2).cpu("64"));
    bench
        .seen(1, gpusAndCores(2, 32))
        .seen(2, shares(1, 0.5).toBuilder().cpu("4").build())
        .seen(1, Request.gpus(1));
    Shortage cores = bench.model(0).shortages[0];
    assertThat(cores.lost(0)).isCloseTo(0.75, within(1e-9));
    assertThat(cores.lost(4000)).isCloseTo(0.5 * 0.75 * 0.75 + 0.25 * 0.5 * 0.5, within(1e-9));
    assertThat(cores.lost(12_000)).isCloseTo(0.5 * 0.25 * 0.25, within(1e-9));
    assertThat(cores.lost(17_000)).isZero();
    assertThat(cores.lost(1e12)).isZero();
  }
}
