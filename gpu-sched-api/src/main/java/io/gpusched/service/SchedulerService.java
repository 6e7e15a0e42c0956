package io.gpusched.service;

import io.gpusched.cluster.Node;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.OwnProcesses;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.scheduler.GpuTime;
import io.gpusched.scheduler.PendingPage;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A thread-safe {@link Scheduler} that runs by itself and hands out leases.
 *
 * <pre>{@code
 * try (Lease lease = service.acquire(workload)) {
 *   run(lease.assignment().environment()); // Must not return or throw while the GPUs are in use.
 * }
 * }</pre>
 *
 * <p>One thread of the service owns the scheduler and runs its policies and hooks. Other threads
 * send it their calls, which take effect in the order made, and a query sees the decisions that
 * follow from every earlier call. No user code runs under a lock. A policy or hook that calls the
 * service gets an {@link IllegalStateException}, as does any call once the service has ended.
 *
 * <p>A workload's id is in use from the call that asks for room until its lease is closed or it is
 * withdrawn. Asking with an id that is in use, or with a queue that is not a leaf, throws {@link
 * IllegalArgumentException}. Asking after {@link #shutdown()} throws {@link IllegalStateException}.
 *
 * <p>Only the library implements this interface.
 */
public interface SchedulerService extends AutoCloseable {
  /**
   * Waits for room, preempting others if the workload may. Work that does not fit the present nodes
   * waits for more.
   *
   * @throws InterruptedException if interrupted; the workload then neither waits nor holds room
   * @throws CancellationException if the workload is withdrawn or the service shuts down
   */
  Lease acquire(Workload workload) throws InterruptedException;

  /** Returns a lease if the workload can start now on free room. It never preempts. */
  Optional<Lease> tryAcquire(Workload workload);

  /**
   * Waits as {@link #acquire} does, for at most {@code timeout} of real time. With a timeout of
   * zero or less it is {@link #tryAcquire(Workload)}.
   *
   * <p>It preempts only while more time is left than a victim needs to stop, which is 250 ms unless
   * the service was built with another {@code victimStopTime}. It takes free room until the end.
   *
   * @return empty if the time ran out. The workload is then withdrawn, but victims that were
   *     already told to stop are not called back
   * @throws InterruptedException if interrupted; the workload then neither waits nor holds room
   * @throws CancellationException if the workload is withdrawn or the service shuts down
   */
  Optional<Lease> tryAcquire(Workload workload, Duration timeout) throws InterruptedException;

  /**
   * Queues work, and returns without waiting for room. Once there is room, {@code work} is called
   * on a callback thread, where it may block. The lease is closed when the stage that it returns
   * completes, or when it throws, and the future then gets the same outcome. See {@link
   * LaunchFailedException} for work that should be tried again.
   *
   * <p>Cancelling or completing the future, as {@code orTimeout} does, withdraws work that waits,
   * and asks work that runs to stop. The future is cancelled if the workload is withdrawn or the
   * service shuts down while it waits.
   */
  <T extends @Nullable Object> CompletableFuture<T> submit(
      Workload workload, Function<? super Lease, ? extends CompletionStage<T>> work);

  /**
   * Cancels the call or the future that waits for this workload.
   *
   * @return false if it does not wait
   */
  boolean withdraw(String workloadId);

  /**
   * Books work that survived a restart, as {@link Scheduler#restore} does. Restore everything
   * before asking for new room.
   *
   * @return its lease, the same one if this allocation is restored again. If the allocation was
   *     stopping, a request to stop stands
   */
  Lease restore(Allocation allocation);

  /** See {@link Scheduler#putNode}. Leases that lose a device are asked to stop. */
  void putNode(Node node);

  /** See {@link Scheduler#removeNode}. Leases on the node are asked to stop. */
  boolean removeNode(String name);

  /**
   * Sets {@link Node#isCordoned()}, and leaves the rest of the node as it is.
   *
   * @return false if there is no such node
   */
  boolean setCordoned(String name, boolean cordoned);

  /** See {@link Scheduler#node}. */
  Optional<Node> node(String name);

  /** Follows a source, on which this JVM and its descendants are not outside use. */
  default Subscription follow(String nodeName, DeviceSource source) {
    return follow(nodeName, source, OwnProcesses.thisProcessTree());
  }

  /**
   * Keeps a node's devices as a source reports them: health at once, and compute mode and outside
   * use at each poll. The node is up to date when this returns, and is added if it is missing. A
   * node that exists keeps its resources, labels and cordon, and the slots set on its devices.
   *
   * <p>While the source cannot be read, the last reading stands. Following ends when the source is
   * closed or the node is removed. The service never closes the source.
   *
   * @param own the processes that were started from leases
   * @throws DeviceException if the first reading fails
   */
  Subscription follow(String nodeName, DeviceSource source, OwnProcesses own);

  /** See {@link Scheduler#setQueues}. */
  void setQueues(QueueTree queues);

  /** See {@link Scheduler#putWindow}. */
  List<Allocation> putWindow(Window window);

  /** See {@link Scheduler#removeWindow}. */
  boolean removeWindow(String id);

  /** See {@link Scheduler#edit}. A lease is asked to stop at its new time limit. */
  boolean edit(String workloadId, Consumer<Workload.Builder> change);

  /** See {@link Scheduler#hold}. */
  boolean hold(String workloadId);

  /** See {@link Scheduler#unhold}. */
  boolean unhold(String workloadId);

  /** See {@link Scheduler#pending}. */
  PendingPage pending(PendingQuery query);

  /** See {@link Scheduler#gpuTime}. */
  List<GpuTime> gpuTime();

  /** See {@link Scheduler#state}. */
  SavedState state();

  /** See {@link Scheduler#reconsider}. */
  void reconsider();

  /** See {@link Scheduler#reconsiderWorkload}. */
  void reconsiderWorkload(String workloadId);

  /**
   * Gives a listener every later decision, one at a time and in order, on {@code executor}. A slow
   * listener delays only itself, even on a direct executor. It may call the service. An exception
   * from it or from the executor is logged.
   *
   * <p>A listener that falls 200,000 decisions behind, or the service's {@code maxListenerBacklog},
   * loses those decisions and gets {@link DecisionListener#onMissed} in their place. One whose
   * executor has terminated is removed. Both are logged as warnings.
   */
  Subscription addListener(DecisionListener listener, Executor executor);

  /** See {@link Scheduler#explain}. */
  Explanation explain(String workloadId);

  /** See {@link Scheduler#preview}. */
  Plan preview(Workload workload);

  /** See {@link Scheduler#snapshot}. */
  ClusterSnapshot snapshot();

  /** See {@link Scheduler#stats}. */
  SchedulerStats stats();

  /** See {@link Scheduler#queueStats}. */
  Map<String, QueueStats> queueStats();

  /**
   * Takes no new work, and cancels all that waits. Open leases are left alone, and the service ends
   * when the last is closed. It does not wait for that, and calling it again changes nothing.
   */
  void shutdown();

  /**
   * Waits until the service has shut down, every lease is closed and its threads are done.
   *
   * @return false if {@code timeout} passed first
   * @throws InterruptedException if interrupted while waiting
   */
  boolean awaitTermination(Duration timeout) throws InterruptedException;

  /**
   * Does a {@link #shutdown()}, and asks every open lease to stop. It does not wait for them: see
   * {@link #awaitTermination}. Closing again changes nothing.
   */
  @Override
  void close();

  /**
   * A listener or a followed source, which lasts until this is closed or the service ends.
   * Thread-safe. Only the library implements this interface.
   */
  interface Subscription extends AutoCloseable {
    /** Ends it, though a step that has begun may finish. Closing again changes nothing. */
    @Override
    void close();
  }
}
