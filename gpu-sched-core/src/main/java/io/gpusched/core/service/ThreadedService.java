package io.gpusched.core.service;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.gpusched.cluster.Node;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSource.Subscription;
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
import io.gpusched.service.Lease;
import io.gpusched.service.SchedulerService;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The service as its callers see it: it checks their arguments and sends each call to the owner.
 */
public final class ThreadedService implements SchedulerService {
  private static final Duration FOR_EVER = Duration.ofNanos(Long.MAX_VALUE);

  private final Scheduler scheduler;
  private final Duration devicePollInterval;
  private final ThreadPoolExecutor callbacks;
  private final Listeners listeners;
  private final Set<NodeFollower> followers = ConcurrentHashMap.newKeySet();
  private final OwnerThread owner;
  private final LeaseDesk desk;

  /** Takes over a scheduler. Any workloads that it has wait for their callers to claim them. */
  public ThreadedService(Scheduler scheduler, ServiceSettings settings) {
    this.scheduler = scheduler;
    devicePollInterval = settings.devicePollInterval();
    // Unbounded, so that a request to stop never queues behind the work that it should stop.
    // It rejects only after the owner thread's last task, when the caller is the user's thread.
    callbacks =
        new ThreadPoolExecutor(
            0,
            Integer.MAX_VALUE,
            10,
            SECONDS,
            new SynchronousQueue<>(),
            settings.threads(),
            (task, pool) -> task.run());
    listeners = new Listeners(callbacks, settings.maxListenerBacklog());
    owner = new OwnerThread(settings.threads(), this::endCallbacks);
    desk = new LeaseDesk(scheduler, owner, callbacks, listeners, settings.victimStopTime());
    desk.takeOver();
    owner.start();
  }

  @Override
  public Lease acquire(Workload workload) throws InterruptedException {
    return tryAcquire(workload, FOR_EVER).orElseThrow();
  }

  @Override
  public Optional<Lease> tryAcquire(Workload workload) {
    Ticket ticket = new Ticket(workload, false, Deadline.after(Duration.ZERO), desk);
    return owner.call(() -> desk.admitNow(ticket));
  }

  @Override
  public Optional<Lease> tryAcquire(Workload workload, Duration timeout)
      throws InterruptedException {
    requireNonNull(timeout, "timeout");
    owner.refuseReentry();
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    if (timeout.isNegative() || timeout.isZero()) {
      return tryAcquire(workload);
    }
    Ticket ticket = new Ticket(workload, false, Deadline.after(timeout), desk);
    ticket.sendAdmission();
    return ticket.await();
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> submit(
      Workload workload, Function<? super Lease, ? extends CompletionStage<T>> work) {
    requireNonNull(work, "work");
    Ticket ticket = new Ticket(workload, true, Deadline.NEVER, desk);
    return owner.call(
        () -> {
          desk.admit(ticket);
          return SubmittedWork.start(ticket, work, desk);
        });
  }

  @Override
  public boolean withdraw(String workloadId) {
    requireNonNull(workloadId, "workloadId");
    return desk.changeAndGet(() -> desk.cancel(workloadId, "it was withdrawn"));
  }

  @Override
  public Lease restore(Allocation allocation) {
    requireNonNull(allocation, "allocation");
    return desk.changeAndGet(() -> desk.restore(allocation));
  }

  @Override
  public void putNode(Node node) {
    requireNonNull(node, "node");
    change(() -> scheduler.putNode(node));
  }

  @Override
  public boolean removeNode(String name) {
    requireNonNull(name, "name");
    return desk.changeAndGet(() -> scheduler.removeNode(name));
  }

  @Override
  public boolean setCordoned(String name, boolean cordoned) {
    requireNonNull(name, "name");
    return desk.changeAndGet(
        () -> {
          Optional<Node> node = scheduler.node(name);
          node.ifPresent(old -> scheduler.putNode(old.toBuilder().cordoned(cordoned).build()));
          return node.isPresent();
        });
  }

  @Override
  public Optional<Node> node(String name) {
    requireNonNull(name, "name");
    return query(() -> scheduler.node(name));
  }

  @Override
  public Subscription follow(String nodeName, DeviceSource source, OwnProcesses own) {
    owner.refuseReentry();
    NodeFollower follower = new NodeFollower(nodeName, source, own, desk);
    follower.start();
    followers.add(follower);
    if (!owner.post(() -> {})) {
      follower.close(); // The service ended just now, and may not have seen this follower.
    }
    callbacks.execute(
        () -> {
          try {
            follower.run(devicePollInterval);
          } finally {
            followers.remove(follower);
          }
        });
    return follower;
  }

  @Override
  public void setQueues(QueueTree queues) {
    requireNonNull(queues, "queues");
    change(() -> scheduler.setQueues(queues));
  }

  @Override
  public List<Allocation> putWindow(Window window) {
    requireNonNull(window, "window");
    return desk.changeAndGet(() -> scheduler.putWindow(window));
  }

  @Override
  public boolean removeWindow(String id) {
    return desk.changeAndGet(() -> scheduler.removeWindow(id));
  }

  @Override
  public boolean edit(String workloadId, Consumer<Workload.Builder> change) {
    return desk.changeAndGet(() -> desk.edit(workloadId, change));
  }

  @Override
  public boolean hold(String workloadId) {
    return desk.changeAndGet(() -> scheduler.hold(workloadId));
  }

  @Override
  public boolean unhold(String workloadId) {
    return desk.changeAndGet(() -> scheduler.unhold(workloadId));
  }

  @Override
  public PendingPage pending(PendingQuery query) {
    return query(() -> scheduler.pending(query));
  }

  @Override
  public List<GpuTime> gpuTime() {
    return query(scheduler::gpuTime);
  }

  @Override
  public SavedState state() {
    return query(scheduler::state);
  }

  @Override
  public void reconsider() {
    change(scheduler::reconsider);
  }

  @Override
  public void reconsiderWorkload(String workloadId) {
    change(() -> scheduler.reconsiderWorkload(workloadId));
  }

  @Override
  public Subscription addListener(DecisionListener listener, Executor executor) {
    requireNonNull(listener, "listener");
    requireNonNull(executor, "executor");
    return query(() -> listeners.add(listener, executor));
  }

  @Override
  public Explanation explain(String workloadId) {
    requireNonNull(workloadId, "workloadId");
    return query(() -> scheduler.explain(workloadId));
  }

  @Override
  public Plan preview(Workload workload) {
    requireNonNull(workload, "workload");
    return query(() -> scheduler.preview(workload));
  }

  @Override
  public ClusterSnapshot snapshot() {
    return query(scheduler::snapshot);
  }

  @Override
  public SchedulerStats stats() {
    return query(scheduler::stats);
  }

  @Override
  public Map<String, QueueStats> queueStats() {
    return query(scheduler::queueStats);
  }

  @Override
  public void shutdown() {
    desk.changeUnlessEnded(desk::shutDown);
  }

  @Override
  public boolean awaitTermination(Duration timeout) throws InterruptedException {
    owner.refuseReentry();
    return callbacks.awaitTermination(NANOSECONDS.convert(timeout), NANOSECONDS);
  }

  @Override
  public void close() {
    desk.changeUnlessEnded(desk::close);
  }

  private void change(Runnable step) {
    desk.changeAndGet(
        () -> {
          step.run();
          return true;
        });
  }

  private <T> T query(Supplier<T> read) {
    return owner.call(
        () -> {
          desk.runRound();
          return read.get();
        });
  }

  private void endCallbacks() {
    followers.forEach(NodeFollower::close);
    callbacks.shutdown();
  }
}
