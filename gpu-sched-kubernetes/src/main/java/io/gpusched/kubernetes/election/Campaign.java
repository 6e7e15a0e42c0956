package io.gpusched.kubernetes.election;

import static com.google.common.base.Strings.nullToEmpty;

import com.google.common.primitives.Ints;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.RequestConfig;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderCallbacks;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfig;
import io.fabric8.kubernetes.client.extended.leaderelection.LeaderElectionConfigBuilder;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaderElectionRecord;
import io.fabric8.kubernetes.client.extended.leaderelection.resourcelock.LeaseLock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/**
 * One bid for the Lease, and the leadership that follows until it is lost. Thread-safe.
 *
 * <p>The elector reports a loss only some time after the fact, and not at all while this process is
 * frozen. So whether we lead is judged here, at each call, by the age of the last renewal.
 */
public final class Campaign implements AutoCloseable {
  private final String identity;
  private final Duration renewDeadline;

  private final Runnable onContact;
  private final CompletableFuture<?> elector;
  private volatile long renewedNanos;
  private volatile boolean won;
  private volatile boolean lost;

  /**
   * Begins to bid.
   *
   * @param lease the Lease's name and namespace
   * @param duration how long others wait for a silent leader. It stops after two thirds of that
   * @param onContact is run each time that the Lease could be read
   */
  public Campaign(
      KubernetesClient client,
      ObjectMeta lease,
      String identity,
      Duration duration,
      Runnable onContact) {
    this.identity = identity;
    this.onContact = onContact;
    renewDeadline = duration.multipliedBy(2).dividedBy(3);

    // With fabric8's usual retries and timeout, one request would outlast the lease.
    RequestConfig hasty =
        new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
            .withRequestRetryBackoffLimit(0)
            .withRequestTimeout(Ints.saturatedCast(renewDeadline.toMillis() / 2))
            .build();
    LeaderElectionConfig config =
        new LeaderElectionConfigBuilder()
            .withName(lease.getName())
            .withLock(new WatchedLock(lease))
            .withLeaseDuration(duration)
            .withRenewDeadline(renewDeadline)
            .withRetryPeriod(renewDeadline.dividedBy(5))
            .withReleaseOnCancel(true)
            .withLeaderCallbacks(new LeaderCallbacks(() -> {}, () -> lost = true, leader -> {}))
            .build();
    elector =
        client
            .newClient(hasty)
            .adapt(KubernetesClient.class)
            .leaderElector()
            .withConfig(config)
            .build()
            .start();
  }

  /** Returns whether the Lease is ours. Once it has been and is not, it never is again. */
  public boolean isLeading() {
    return !isOver() && won;
  }

  /** Returns whether leadership has ended, or the bid has failed. */
  public boolean isOver() {
    if (elector.isDone() || (won && System.nanoTime() - renewedNanos > renewDeadline.toNanos())) {
      lost = true;
    }
    return lost;
  }

  /** Gives the Lease up, so that another replica can take it at once. */
  @Override
  public void close() {
    lost = true;
    elector.cancel(true);
  }

  private final class WatchedLock extends LeaseLock {
    WatchedLock(ObjectMeta lease) {
      super(lease, identity);
    }

    @Override
    public synchronized LeaderElectionRecord get(KubernetesClient client) {
      LeaderElectionRecord record = super.get(client);
      onContact.run();
      String holder = record == null ? "" : nullToEmpty(record.getHolderIdentity());
      if (won && !holder.equals(identity)) {
        lost = true;
      }
      return record;
    }

    @Override
    public synchronized void create(KubernetesClient client, LeaderElectionRecord record) {
      write(record, () -> super.create(client, record));
    }

    @Override
    public synchronized void update(KubernetesClient client, LeaderElectionRecord record) {
      write(record, () -> super.update(client, record));
    }

    /** A renewal counts from before its request, and revives nothing if it comes too late. */
    private void write(LeaderElectionRecord record, Runnable request) {
      long began = System.nanoTime();
      request.run();
      if (identity.equals(record.getHolderIdentity()) && !(won && isOver())) {
        renewedNanos = began;
        won = true;
      }
    }
  }
}
