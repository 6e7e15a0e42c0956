package io.gpusched.core.service;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import io.gpusched.check.Checks;
import io.gpusched.service.Lease;
import io.gpusched.service.StopRequest;
import io.gpusched.workload.Allocation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A lease, which sends what its holder reports to the owner thread. */
final class HeldLease implements Lease {
  private static final Logger LOG = LoggerFactory.getLogger(HeldLease.class);

  private volatile Allocation allocation;

  /** Whether it is held by submitted work, and not by a caller that was blocked. */
  volatile boolean submitted;

  private final LeaseDesk desk;
  private final AtomicBoolean open = new AtomicBoolean(true);
  private volatile @Nullable StopRequest stopRequest;
  private final Report checkpoint = new Report();
  private final Report stopping = new Report();
  private final Report release = new Report();

  // These three are touched only on the owner thread.
  private final List<Runnable> replicaCallbacks = new ArrayList<>(0);
  private final List<Consumer<? super StopRequest>> callbacks = new ArrayList<>(1);
  private int replicasLeft;

  HeldLease(Allocation allocation, boolean submitted, LeaseDesk desk) {
    this.allocation = allocation;
    this.submitted = submitted;
    this.desk = desk;
    replicasLeft = allocation.assignments().size();
  }

  @Override
  public Allocation allocation() {
    return allocation;
  }

  @Override
  public boolean isOpen() {
    return open.get();
  }

  @Override
  public Optional<StopRequest> stopRequest() {
    return Optional.ofNullable(stopRequest);
  }

  @Override
  public void onStopRequest(Consumer<? super StopRequest> callback) {
    requireNonNull(callback, "callback");
    desk.owner()
        .post(
            () -> {
              if (isOpen()) {
                callbacks.add(callback);
                stopRequest().ifPresent(request -> tell(callback, request));
              }
            });
  }

  @Override
  public void checkpoint() {
    checkpoint.send(desk, () -> desk.scheduler().checkpoint(allocation.id()));
  }

  @Override
  public void markStopping() {
    stopping.send(desk, () -> desk.scheduler().markStopping(allocation.id()));
  }

  @Override
  public void stopFailed() {
    desk.changeUnlessEnded(
        () -> {
          stopRequest = null;
          if (desk.scheduler().stopFailed(allocation.id()) && allocation.workload().isElastic()) {
            refresh();
          }
        });
  }

  @Override
  public void releaseReplica(int replica) {
    Checks.range("replica", replica, 0, allocation.workload().replicas().size() - 1);
    desk.changeUnlessEnded(
        () -> {
          if (desk.scheduler().release(allocation.id(), replica) && --replicasLeft == 0) {
            open.set(false);
            desk.release(this);
          } else if (allocation.workload().isElastic()) {
            refresh();
          }
        });
  }

  @Override
  public void replaceReplica(int replica, Duration keepFor) {
    Checks.range("replica", replica, 0, allocation.workload().replicas().size() - 1);
    Checks.duration("keepFor", keepFor);
    desk.changeUnlessEnded(
        () -> {
          if (desk.scheduler().replace(allocation.id(), replica, keepFor)) {
            stopRequest =
                stopRequest()
                    .filter(request -> !request.cause().equals(StopRequest.Cause.LOST))
                    .orElse(null);
            refresh();
          }
        });
  }

  @Override
  public void onReplicasChanged(Consumer<? super Allocation> callback) {
    requireNonNull(callback, "callback");
    Executor oneAtATime = MoreExecutors.newSequentialExecutor(desk.callbacks());
    Runnable tell = () -> tell(oneAtATime, () -> callback.accept(allocation));
    desk.owner()
        .post(
            () -> {
              replicaCallbacks.add(tell);
              tell.run();
            });
  }

  /** Takes in a change of its replicas. Call it on the owner thread. */
  void refresh() {
    Allocation now = desk.scheduler().allocation(allocation.workload().id()).orElse(null);
    if (now != null && now.id().equals(allocation.id())) {
      allocation = now;
      replicasLeft = now.assignments().size();
      replicaCallbacks.forEach(Runnable::run);
    }
  }

  @Override
  public Optional<Lease> retryLaunch(Duration timeout) throws InterruptedException {
    requireNonNull(timeout, "timeout");
    desk.owner().refuseReentry();
    if (submitted) {
      throw new IllegalStateException(
          "submitted work reports a failed launch by throwing LaunchFailedException");
    }
    return requeue(Deadline.after(timeout))
        .orElseThrow(() -> new IllegalStateException("the lease " + allocation.id() + " is closed"))
        .await();
  }

  /** Closes the lease as a failed launch, and returns the next wait. Empty if it was closed. */
  Optional<Ticket> requeue(Deadline deadline) {
    if (!open.compareAndSet(true, false)) {
      return Optional.empty();
    }
    Ticket next = new Ticket(allocation.workload(), submitted, deadline, desk);
    next.sendRetry(this);
    return Optional.of(next);
  }

  @Override
  public void close() {
    // Sent even if closed: of two threads that close at once, each must find the room free.
    open.set(false);
    release.send(desk, () -> desk.release(this));
  }

  /** Asks the holder to stop. Call it on the owner thread. */
  void requestStop(StopRequest request) {
    stopRequest = request;
    callbacks.forEach(callback -> tell(callback, request));
  }

  private void tell(Consumer<? super StopRequest> callback, StopRequest request) {
    tell(desk.callbacks(), () -> callback.accept(request));
  }

  private void tell(Executor executor, Runnable callback) {
    executor.execute(
        () -> {
          try {
            if (isOpen()) {
              callback.run();
            }
          } catch (RuntimeException e) {
            LOG.warn("A callback of {} failed", allocation.id(), e);
          }
        });
  }

  @Override
  public String toString() {
    return "Lease[" + allocation + (isOpen() ? "]" : ", closed]");
  }
}
