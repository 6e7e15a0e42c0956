package io.gpusched.service;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Consumer;

/**
 * One start of a workload, whose room is held until the lease is closed. The service never takes
 * room away: it {@linkplain #onStopRequest asks} the holder to stop, and the holder closes.
 *
 * <p>Thread-safe, and any thread may close it. Once it is closed, reports about it change nothing.
 * Only the library implements this interface.
 */
public interface Lease extends AutoCloseable {
  /**
   * Returns the allocation as it was granted or restored, or after its latest change of replicas.
   * Store it to survive a restart.
   */
  Allocation allocation();

  /** Returns the first replica's node, devices and environment. Most workloads have no other. */
  default Assignment assignment() {
    return allocation().assignments().get(0);
  }

  /** Returns whether the lease still holds room. */
  boolean isOpen();

  /** Returns the latest request to stop, if one stands. It is cheap enough to poll in a loop. */
  Optional<StopRequest> stopRequest();

  /**
   * Adds a callback for each request to stop, starting with the one that stands, if any. It runs on
   * a callback thread of the service, may block, and may call the service. An exception from it is
   * logged. It is not started on a closed lease, but may overlap the closing.
   */
  void onStopRequest(Consumer<? super StopRequest> callback);

  /** Records that the work has just been saved, which makes it a cheaper victim. */
  void checkpoint();

  /** Records that the work is being stopped, so that others can reserve its room. */
  void markStopping();

  /**
   * Records that the work could not be stopped, and clears {@link #stopRequest()}. It runs on, and
   * those who waited for its room are planned afresh.
   */
  void stopFailed();

  /**
   * Frees the room of one replica. Freeing the last one closes the lease.
   *
   * @throws IllegalArgumentException if the workload has no replica of this number
   */
  void releaseReplica(int replica);

  /**
   * Frees the room of a lost replica and asks for a replacement, as {@link
   * io.gpusched.scheduler.Scheduler#replace} does. It clears a request to stop for that loss. If
   * none is found within {@code keepFor}, the lease is asked to stop again.
   */
  void replaceReplica(int replica, Duration keepFor);

  /**
   * Adds a callback that gets the {@link #allocation()} now, and again after each change of its
   * replicas. It is to start those that do not run, and to stop and release the {@linkplain
   * Allocation#stoppingReplicas stopping ones}. Its calls do not overlap, and are otherwise like
   * those of {@link #onStopRequest}.
   */
  void onReplicasChanged(Consumer<? super Allocation> callback);

  /**
   * Reports that the work could not be launched, which closes this lease, and waits for the next
   * start. The workload first backs off, twice as long after each failure, while others use the
   * room. It preempts as {@link SchedulerService#tryAcquire(io.gpusched.workload.Workload,
   * Duration)} does. If other attempts of the workload were restored, it starts once their leases
   * are closed.
   *
   * @return the new lease, or empty if the time ran out and the workload was withdrawn
   * @throws InterruptedException if interrupted; the workload is then withdrawn
   * @throws CancellationException if the workload is withdrawn, the service shuts down, or the
   *     retry of another attempt already waits for the next start
   * @throws IllegalStateException if this lease is closed, or belongs to {@linkplain
   *     SchedulerService#submit submitted} work, which throws {@link LaunchFailedException} instead
   */
  Optional<Lease> retryLaunch(Duration timeout) throws InterruptedException;

  /**
   * Frees the room. It never blocks or throws, and closing again changes nothing. Every later call
   * to the service sees the room free, so close it only once nothing uses the devices.
   */
  @Override
  void close();
}
