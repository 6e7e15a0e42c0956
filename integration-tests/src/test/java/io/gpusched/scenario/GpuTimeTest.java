package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.request.GpuClaim;
import io.gpusched.scheduler.GpuTime;
import io.gpusched.scheduler.Scheduler;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

/** GPU-hours, as they are billed. */
class GpuTimeTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private static List<String> hours(Host host) {
    return host.scheduler.gpuTime().stream()
        .map(
            time -> String.join(" ", time.queue(), time.user(), time.model(), "" + time.gpuHours()))
        .toList();
  }

  @Test
  void theyAddUpByQueueUserAndModelWhileWorkRunsAndAfterIt() {
    Host host =
        Host.of(
            Host.firstFit(),
            Host.node("n1", 2).build(),
            Host.node("n2", 0).gpus(2, "H100", "80Gi").build());
    host.run(
        job("a", 2).user("ann"),
        job("b", GpuClaim.share(0.5)).queue("dev").user("bo"),
        job("c", 1).user("ann"));
    host.after(HOUR);
    host.release("a");
    host.after(HOUR);
    assertThat(hours(host))
        .containsExactly("default ann H100 2.0", "default ann T4 2.0", "dev bo H100 1.0");
  }

  @Test
  void replicasCountFromWhenTheyJoinUntilTheyOrTheirNodeGo() {
    Host host = Host.of(1, 1).run(Host.elastic("train", 1, 2));
    host.after(HOUR);
    assertThat(host.put(Host.node("n2", 1).build())).containsExactly("grow train[1]");
    host.after(HOUR);
    host.scheduler.removeNode("n2");
    host.after(HOUR);
    assertThat(hours(host)).containsExactly("default  T4 4.0");
  }

  @Test
  void restoredWorkCountsFromItsRestoreAndLoadedWorkFromItsStart() {
    Host host = Host.of(1, 1).run(job("a", 1));
    host.after(HOUR);
    Host restored = host.restarted();
    restored.put(Host.node("n1", 1).build());
    restored.scheduler.restore(host.allocation("a"));
    Scheduler loaded = Host.firstFit().clock(host.clock).build(host.scheduler.state());
    host.after(HOUR);

    assertThat(hours(restored)).containsExactly("default  T4 1.0");
    assertThat(loaded.gpuTime()).extracting(GpuTime::gpuHours).containsExactly(2.0);
  }
}
