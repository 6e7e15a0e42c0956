package io.gpusched.packing;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.policy.Policy;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.Gpus;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Single choices of the default policy. */
class LeastFragmentationTest {
  private final Scheduler scheduler = scheduler(Policies.leastFragmentation());
  private int submitted;

  @Test
  void aShareLeavesTheGapThatTheUsualShareNeeds() {
    scheduler.putNode(Clusters.node("n", 2, Gpus.a100()));
    teach(share(0.5), share(0.5), share(0.5), share(0.2));
    Assignment half = start(share(0.5));

    assertThat(start(share(0.2)).gpuIds()).isNotEqualTo(half.gpuIds());
    assertThat(start(share(0.5)).gpuIds()).isEqualTo(half.gpuIds());
  }

  @Test
  void aMemorySliceCountsAsItsPartOfTheDevice() {
    scheduler.putNode(Node.builder("n").gpus(2, "A100", "80Gi").build());
    teach(slice("40Gi"), slice("40Gi"), slice("40Gi"), slice("16Gi"));
    Assignment half = start(slice("40Gi"));

    assertThat(start(slice("16Gi")).gpuIds()).isNotEqualTo(half.gpuIds());
  }

  @Test
  void aSliceSparesAnExclusiveDeviceWhichItWouldUseUp() {
    Gpu exclusive = Gpus.a100().toBuilder().computeMode(ComputeMode.EXCLUSIVE_PROCESS).build();
    scheduler.putNode(Clusters.node("exclusive", 1, exclusive));
    scheduler.putNode(Clusters.node("shared", 1, Gpus.a100()));

    assertThat(start(share(0.25)).node()).isEqualTo("shared");
  }

  @Test
  void workWithoutGpusGoesWhereItStrandsNone() {
    scheduler.putNode(Node.builder("tight").cpu("32").gpus(2).build());
    scheduler.putNode(Node.builder("roomy").cpu("128").gpus(4).build());
    teach(job(Request.builder().cpu("16").gpus(1).build()));

    assertThat(start(job(Request.builder().cpu("30").build())).node()).isEqualTo("roomy");
  }

  @Test
  void workWithoutGpusPrefersANodeWithoutGpusBeforeAnythingIsLearnt() {
    scheduler.putNode(Node.builder("gpu").cpu("32").gpus(1).build());
    scheduler.putNode(Node.builder("plain").cpu("32").build());

    assertThat(start(job(Request.builder().cpu("4").build())).node()).isEqualTo("plain");
  }

  @Test
  void anyOtherResourceThatGpuWorkNeedsIsKeptForIt() {
    scheduler.putNode(Node.builder("fabric").resource("rdma/hca", "4").gpus(4).build());
    scheduler.putNode(Node.builder("plain").gpus(4).build());
    teach(job(Request.builder().resource("rdma/hca", "1").gpus(1).build()));

    assertThat(start(job(Request.gpus(1))).node()).isEqualTo("plain");
  }

  @Test
  void workThatTakesAnyModelSparesTheOneThatOthersNeed() {
    scheduler.putNode(Node.builder("wanted").gpus(2, "H100", "80Gi").build());
    scheduler.putNode(Node.builder("other").gpus(8, "A100", "80Gi").build());
    teach(job(Request.gpus(1)).constraints(Constraints.builder().gpuModels("H100").build()));

    assertThat(start(job(Request.gpus(1))).node()).isEqualTo("other");
  }

  @Test
  void withinANodeTooTheWantedModelIsSpared() {
    Gpu other = Gpus.t4().toBuilder().id("1").index(1).build();
    scheduler.putNode(Node.builder("n").gpus(1, "H100", "80Gi").putGpu(other).build());
    teach(job(Request.gpus(1)).constraints(Constraints.builder().gpuModels("H100").build()));

    assertThat(start(job(Request.gpus(1))).gpuIndexes()).containsExactly(1);
  }

  @Test
  void smallJobsFillOneNodeBeforeTheyOpenAnotherEvenIfNoLargeJobWasSeen() {
    scheduler.putNode(Node.builder("first").cpu("64").gpus(8).build());
    scheduler.putNode(Node.builder("second").cpu("64").gpus(8).build());

    for (String cpu : List.of("12", "12", "12", "4", "4", "4", "8", "8")) {
      assertThat(start(job(Request.builder().cpu(cpu).gpus(1).build())).node()).isEqualTo("first");
    }
  }

  @Test
  void singleGpusKeepALinkGroupWhole() {
    Node.Builder node = Node.builder("n");
    for (int index = 0; index < 4; index++) {
      node.putGpu(Gpu.builder("gpu" + index, index).linkGroup("link" + index % 2).build());
    }
    scheduler.putNode(node.build());

    assertThat(start(job(Request.gpus(1))).gpuIndexes()).containsExactly(0);
    assertThat(start(job(Request.gpus(1))).gpuIndexes()).containsExactly(2);
  }

  @Test
  void previewsChangeNoLaterDecision() {
    Workload previewed = share(0.3).build();

    assertThat(decisions(Policies.leastFragmentation(), host -> host.preview(previewed)))
        .isEqualTo(decisions(Policies.leastFragmentation(), host -> {}));
  }

  /**
   * Where each of many mixed jobs goes, on a cluster that grows between submission and placement.
   */
  private static List<List<Assignment>> decisions(Policy policy, Consumer<Scheduler> meddling) {
    Scheduler host = scheduler(policy);
    Random random = new Random(1);
    List<List<Assignment>> placed = new ArrayList<>();
    for (int i = 0; i < 300; i++) {
      host.submit(Mix.CHOOSY.draw(random).id("job" + i).build());
      meddling.accept(host);
      if (i % 4 == 0) {
        host.putNode(Fleets.mixed().get(i / 4));
      }
      for (Decision decision : host.schedule()) {
        if (decision instanceof Decision.Allocated start) {
          placed.add(start.allocation().assignments());
        }
      }
    }
    assertThat(placed).hasSizeGreaterThan(200);
    return placed;
  }

  /** Lets the scheduler see these requests many times over, and places none. */
  private void teach(Workload.Builder... mix) {
    for (int i = 0; i < 100; i++) {
      Workload workload = mix[i % mix.length].id("seen" + i).build();
      scheduler.submit(workload);
      scheduler.withdraw(workload.id());
    }
  }

  private Assignment start(Workload.Builder job) {
    Workload workload = job.id("job" + submitted++).build();
    scheduler.submit(workload);
    scheduler.schedule();
    return scheduler.allocation(workload.id()).orElseThrow().assignments().get(0);
  }

  private static Scheduler scheduler(Policy policy) {
    return Schedulers.builder().clock(() -> Instant.EPOCH).policy(policy).build();
  }

  private static Workload.Builder share(double share) {
    return job(Request.of(GpuClaim.share(share)));
  }

  private static Workload.Builder slice(String memory) {
    return job(Request.of(GpuClaim.memory(memory)));
  }

  private static Workload.Builder job(Request request) {
    return Workload.builder("job").replica(request);
  }
}
