package io.gpusched.benchmarks.kubernetes;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.coordination.v1.LeaseBuilder;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** Times a standby's first binding, when it gets the lease of a cluster that has a backlog. */
final class Takeover {
  private static final Duration STANDBY = Duration.ofSeconds(12);

  private Takeover() {}

  static double seconds(Contender contender, ThrowawayCluster cluster)
      throws IOException, InterruptedException {
    ZonedDateTime now = ZonedDateTime.now(ZoneOffset.UTC);
    cluster
        .admin
        .resource(
            new LeaseBuilder()
                .withNewMetadata()
                .withNamespace("kube-system")
                .withName(contender.leaseName)
                .endMetadata()
                .withNewSpec()
                .withHolderIdentity("another")
                .withLeaseDurationSeconds(3600)
                .withLeaseTransitions(0)
                .withAcquireTime(now)
                .withRenewTime(now)
                .endSpec()
                .build())
        .create();
    Process standby = contender.start(cluster);
    Thread.sleep(STANDBY.toMillis());
    BlockingQueue<Long> leases = new LinkedBlockingQueue<>();
    BlockingQueue<Long> bindings = new LinkedBlockingQueue<>();
    cluster.watchLease(contender.leaseName, () -> leases.add(System.nanoTime()));
    cluster.watchBindings(() -> bindings.add(System.nanoTime()));
    cluster.admin.leases().inNamespace("kube-system").withName(contender.leaseName).delete();
    next(leases); // The deletion.
    long taken = next(leases);
    long bound = next(bindings);
    standby.destroyForcibly().waitFor();
    return (bound - taken) / 1e9;
  }

  private static long next(BlockingQueue<Long> events) throws InterruptedException {
    return requireNonNull(events.poll(1, TimeUnit.MINUTES), "nothing happened for a minute");
  }
}
