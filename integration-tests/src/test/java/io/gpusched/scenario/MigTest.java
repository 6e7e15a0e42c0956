package io.gpusched.scenario;

import static io.gpusched.scenario.Host.firstFit;
import static io.gpusched.scenario.Host.gang;
import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.node;
import static io.gpusched.scenario.Host.queue;
import static io.gpusched.scenario.Host.tree;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.Placers;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Reason;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A MIG instance goes whole to a claim that names its profile or memory, and costs its share. */
class MigTest {
  private static final Node SPLIT =
      split("split", "3g.40gb", "1g.10gb", "1g.10gb", "1g.10gb", "1g.10gb");

  @Test
  void aClaimOnMemoryGetsTheSmallestInstanceThatFitsAndPaysASeventh() {
    Host host =
        Host.of(Schedulers.builder(), node("cards", 1).build(), split("large", "7g.80gb"), SPLIT);

    host.run(job("small", GpuClaim.memory("8Gi")));
    assertThat(host.chargedGpuMillis()).isEqualTo(142);
    host.run(job("medium", GpuClaim.memory("11Gi")));

    assertThat(host.where("small", "medium")).containsExactly("split[1]", "split[0]");
    assertThat(host.chargedGpuMillis()).isEqualTo(142 + 428);
  }

  @Test
  void anInstanceIsNotSharedSoLargerOnesAndThenCardsFollow() {
    Host host = Host.of(firstFit(), node("cards", 1).build(), split("split", "3g.40gb", "1g.10gb"));

    host.submit(4, job("tiny", GpuClaim.memory("1Gi")));

    assertThat(host.where("tiny1", "tiny2", "tiny3", "tiny4"))
        .containsExactly("split[1]", "split[0]", "cards[0]", "cards[0]");
  }

  @Test
  void aClaimOnAProfileGetsNoOtherAndPreemptsForIt() {
    Host host = Host.of(firstFit(), node("cards", 1).build(), SPLIT);
    host.run(job("first", GpuClaim.mig("3G.40GB")), job("bystander", GpuClaim.mig("1g.10gb")));

    assertThat(host.submit(job("second", GpuClaim.mig("3g.40gb")))).isEmpty();
    assertThat(host.submit(job("urgent", GpuClaim.mig("3g.40gb")).priority(1)))
        .containsExactly("stop first", "reserve urgent");
  }

  @Test
  void wholeGpusAndSharesAreNeverInstances() {
    Host host = Host.of(firstFit(), SPLIT);

    assertThat(host.submit(gang("whole", 1, 1), job("share", GpuClaim.share(0.1)))).isEmpty();

    assertThat(host.why("whole")).isEqualTo(Reason.NEVER_FITS);
    assertThat(host.scheduler.explain("share").message()).contains("ruled out by mig-profile");
  }

  @Test
  void aQuotaOfOneGpuHoldsAllOfOneCardsInstancesAndNoMore() {
    Node other = SPLIT.toBuilder().name("other").build();
    Host host =
        Host.of(firstFit().queues(tree(queue("a").max(Limits.of("gpu", "1")))), SPLIT, other);

    assertThat(host.submit(9, job("job", GpuClaim.memory("8Gi")).queue("a"))).hasSize(7);

    assertThat(host.why("job8")).isEqualTo(Reason.QUEUE_LIMIT);
    assertThat(host.scheduler.stats().capacity().gpuMillis()).isEqualTo(2 * 996);
  }

  @Test
  void thePlacerAloneChoosesAlike() {
    Placer placer = Placers.builder().build();
    Request request = Request.of(GpuClaim.memory("8Gi"));
    ClusterSnapshot cluster = ClusterSnapshot.builder(Instant.EPOCH).node(SPLIT).build();
    List<GpuUsage> idle = SPLIT.gpus().stream().map(gpu -> GpuUsage.builder(gpu).build()).toList();

    assertThat(Host.places(placer.place(cluster, Workload.of("job", request)).assignments()))
        .containsExactly("split[1]");
    assertThat(placer.chooseGpus(idle, request)).contains(List.of(SPLIT.gpus().get(1)));
  }

  @Test
  void aShareIsOfTheCardsOwnSlices() {
    assertThat(Gpu.builder("a30", 0).migProfile("1g.6gb", 4).build().cardShareMillis())
        .isEqualTo(250);
    assertThat(Gpu.builder("part", 0).migProfile("2c.3g.40gb").build().cardShareMillis())
        .isEqualTo(285);
    assertThat(Gpu.builder("media", 0).migProfile("1g.10gb+me").build().cardShareMillis())
        .isEqualTo(142);
  }

  @Test
  void whatIsNoProfileOrContradictsOneIsRefused() {
    assertThatThrownBy(() -> GpuClaim.mig("10gb")).hasMessageContaining("such as 1g.10gb");
    assertThatThrownBy(() -> GpuClaim.mig("1g.10gb").toBuilder().memory("8Gi").build())
        .hasMessageContaining("MIG profile");
    assertThatThrownBy(() -> Gpu.builder("a30", 0).migProfile("7g.80gb", 4))
        .hasMessageContaining("7g.80gb");
  }

  @Test
  void aClaimOnDevicesOfAnySizeTakesEachWholeAndIsChargedForWhatItGets() {
    Node.Builder sliced = node("sliced", 0);
    for (int index = 0; index < 2; index++) {
      sliced.putGpu(Gpu.builder("" + index, index).cardShareMillis(100).build());
    }
    Host host =
        Host.of(
            Host.firstFit(), sliced.build(), split("split", "1g.10gb"), node("whole", 1).build());

    host.run(job("slices", GpuClaim.devices(2)), job("instance", GpuClaim.devices(1)));
    assertThat(host.chargedGpuMillis()).isEqualTo(200 + 142);
    host.run(job("card", GpuClaim.devices(1)));
    assertThat(host.chargedGpuMillis()).isEqualTo(200 + 142 + 1000);
    assertThat(host.submit(job("sharer", GpuClaim.slot()))).isEmpty();
    host.release("slices");
    assertThat(host.submit(job("whole", 1))).isEmpty();
  }

  private static Node split(String name, String... profiles) {
    Node.Builder node = node(name, 0);
    for (int index = 0; index < profiles.length; index++) {
      String memory = profiles[index].substring(3).replace("gb", "Gi");
      node.putGpu(
          Gpu.builder(Integer.toString(index), index)
              .migProfile(profiles[index])
              .memory(memory)
              .build());
    }
    return node.build();
  }
}
