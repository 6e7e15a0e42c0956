package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.file.HostClock;
import io.gpusched.core.gate.process.Daemons;
import io.gpusched.core.gate.table.Rank;
import java.lang.System.Logger.Level;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.LongSupplier;

/**
 * Looks at the gates on behalf of every waiter and every yield callback. One serves all gates, so
 * that a process pays for one poller however many threads wait, and so that a request can stand in
 * line at several gates. An acquire that need not wait never comes here.
 */
public final class Dispatcher {
  /** The one that gates use outside of tests. It has threads only while there is work for them. */
  public static final Dispatcher SHARED =
      new Dispatcher(
          HostClock.INSTANCE,
          Poller::new,
          new ThreadPoolExecutor(
              0,
              Integer.MAX_VALUE,
              5,
              TimeUnit.SECONDS,
              new SynchronousQueue<>(),
              task -> Daemons.create("gpu-sched-gate-worker", task)));

  private record Watch(WatchedPermit permit, Runnable callback) {}

  private final LongSupplier clock;
  private final Alarm alarm;
  private final Executor workers;
  private final Wakeups wakeups;

  private final ReentrantLock lock = new ReentrantLock();
  private final List<WaitQueue> queues = new ArrayList<>();
  private final List<Watch> watches = new ArrayList<>();
  private final Set<Gate> inspected = ConcurrentHashMap.newKeySet();
  private long inspectedAt;
  private long lastArrival;
  private long nextLook;

  /** {@code workers} runs callers' code, and must do so on another thread. */
  Dispatcher(LongSupplier clock, Function<Runnable, Alarm> alarms, Executor workers) {
    this.clock = clock;
    this.workers = workers;
    this.alarm = alarms.apply(this::poll);
    this.wakeups = new Wakeups(() -> alarm.ringBy(clock.getAsLong()));
  }

  Wakeups wakeups() {
    return wakeups;
  }

  Executor workers() {
    return workers;
  }

  boolean enqueue(Request request) {
    lock.lock();
    try {
      for (Access access : request.accesses()) {
        if (access.queue().isFull()) {
          return false;
        }
      }
      lastArrival = Math.max(clock.getAsLong(), lastArrival + 1);
      request.startWaiting(lastArrival);
      for (Access access : request.accesses()) {
        if (access.queue().isEmpty()) {
          queues.add(access.queue());
        }
        access.queue().add(request);
      }
      serveWaiters();
      return true;
    } finally {
      lock.unlock();
    }
  }

  boolean withdraw(Request request) {
    if (request.outcome().isDone()) {
      return false;
    }
    lock.lock();
    try {
      if (!request.outcome().cancel(false)) {
        return false;
      }
      remove(request);
      serveWaiters();
      return true;
    } finally {
      lock.unlock();
    }
  }

  /** Serves waiters now, because room was freed in this process. */
  void roomFreed() {
    // Whoever holds the lock serves them before letting go.
    if (!lock.isHeldByCurrentThread()) {
      asOneStep(() -> {});
    }
  }

  /** Makes changes during which no waiter is served, and then serves them. */
  void asOneStep(Runnable changes) {
    lock.lock();
    try {
      changes.run();
      serveWaiters();
    } finally {
      lock.unlock();
    }
  }

  void watch(WatchedPermit permit, Runnable callback) {
    Watch watch = new Watch(permit, callback);
    if (!isOver(watch)) {
      lock.lock();
      try {
        watches.add(watch);
        alarm.ringBy(clock.getAsLong() + Pace.WATCHFUL);
      } finally {
        lock.unlock();
      }
    }
  }

  /** Has a gate's file looked at now and then, for as long as the gate has clients. */
  void keepInspecting(Gate gate) {
    inspected.add(gate);
    alarm.ringBy(clock.getAsLong() + Pace.INSPECTION);
  }

  private void inspectGates() {
    long now = clock.getAsLong();
    if (now >= inspectedAt + Pace.INSPECTION) {
      inspectedAt = now;
      inspected.forEach(Gate::inspect);
    }
    for (Gate gate : inspected) {
      // Those that it waits for notice a deletion sooner, and wake it as they move.
      alarm.ringBy(inspectedAt + (gate.onlyWaits() ? Pace.HEARTBEAT : Pace.INSPECTION));
    }
  }

  void stopInspecting(Gate gate) {
    inspected.remove(gate);
  }

  private void poll() {
    try {
      inspectGates();
      serveAndWatch();
    } catch (InternalError fault) {
      // This is how the JVM reports a mapped file that was cut short, which an inspection finds.
      inspectedAt = 0;
      alarm.ringBy(clock.getAsLong() + Pace.SLOW);
    }
  }

  private void serveAndWatch() {
    lock.lock();
    try {
      serveWaiters();
      watches.removeIf(this::isOver);
      if (!watches.isEmpty()) {
        alarm.ringBy(clock.getAsLong() + Pace.WATCHFUL);
      }
    } finally {
      lock.unlock();
    }
  }

  private void serveWaiters() {
    while (!queues.isEmpty()) {
      if (!settleOne(clock.getAsLong())) {
        alarm.ringBy(nextLook);
        return;
      }
    }
  }

  /** Grants or fails one request. If none can be, notes when to look again and returns false. */
  private boolean settleOne(long now) {
    for (WaitQueue queue : queues) {
      queue.publish(now);
    }
    nextLook = now + Pace.HEARTBEAT;
    for (WaitQueue queue : queues) {
      for (Request request : queue.requests()) {
        long rank = request.rank(now);
        if (request.trySettle(rank, () -> remove(request))) {
          return true;
        }
        nextLook = Math.min(nextLook, request.nextLook(now));
        if (rank == Rank.NONE) {
          // It rests for its share, and must be seen to wait as soon as that is over.
          nextLook = Math.min(nextLook, now + Pace.SLOW);
        }
        if (request.isSingle()) {
          break;
        }
      }
    }
    return false;
  }

  private void remove(Request request) {
    long now = clock.getAsLong();
    for (Access access : request.accesses()) {
      WaitQueue queue = access.queue();
      queue.remove(request);
      queue.publish(now);
      if (queue.isEmpty()) {
        queues.remove(queue);
      }
    }
  }

  /** Starts the callback if it is due. Returns whether there is no more to watch for. */
  private boolean isOver(Watch watch) {
    boolean due = watch.permit().mustYield();
    if (watch.permit().isClosed()) {
      return true;
    }
    if (due) {
      workers.execute(() -> call(watch.callback()));
    }
    return due;
  }

  private static void call(Runnable callback) {
    try {
      callback.run();
    } catch (RuntimeException e) {
      System.getLogger(Dispatcher.class.getName()).log(Level.WARNING, "A yield callback failed", e);
    }
  }
}
