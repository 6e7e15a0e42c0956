package io.gpusched.replay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.policy.Policy;
import io.gpusched.queue.QueueTree;
import io.gpusched.simulator.Replay;
import io.gpusched.simulator.Traces;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.trace.ClusterTrace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reads Alibaba's production trace, and replays it under the invariant checker. */
class OpenbTraceTest {
  private final Path openb = Path.of(System.getProperty("openb.dir", ""));

  @BeforeEach
  void requireTheTrace() {
    assumeTrue(
        !openb.toString().isEmpty(), "set -Dopenb.dir to the folder of Alibaba's openb trace");
  }

  @Test
  void aFillAllocatesNinetyOnePercentAndOvercommitsNothing() {
    ClusterTrace inflated = Traces.inflate(trace("default"), 1.3, 1);

    assertThat(checked(Policies.packed()).runFill(inflated).gpuAllocationPercent())
        .isGreaterThanOrEqualTo(91);
  }

  @Test
  void inTimeEveryPodRunsAndNothingIsOvercommitted() {
    assertThat(
            checked(Policies.leastFragmentation()).runTimed(trace("default")).total().allocated())
        .isEqualTo(8152);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cpu250", "gpushare100", "gpuspec33", "multigpu50"})
  void theOtherPodListsAreReadWhole(String name) throws IOException {
    assertThat(trace(name).jobs()).hasSize(Files.readAllLines(pods(name)).size() - 1);
  }

  private Path pods(String name) {
    return openb.resolve("openb_pod_list_" + name + ".csv");
  }

  private ClusterTrace trace(String name) {
    return ClusterTrace.of(
        NodeFile.read(openb.resolve("openb_node_list_gpu_node.csv"), Assertions::fail),
        WorkloadFile.read(pods(name), QueueTree.automatic(), Assertions::fail));
  }

  private static Replay checked(Policy policy) {
    return Replay.of(
        clock -> InvariantChecker.wrap(Schedulers.builder().clock(clock).policy(policy).build()));
  }
}
