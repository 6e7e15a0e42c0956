package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Topic;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** Wakes all of this process's waiters when one of them has been notified of something. */
final class Wakeups {
  private final Runnable onWake;
  private final Lock lock = new ReentrantLock();
  private final Condition woken = lock.newCondition();
  private final AtomicLong count = new AtomicLong();

  Wakeups(Runnable onWake) {
    this.onWake = onWake;
  }

  /**
   * Returns the pause before a waiter's next look. That is a long one if all of its blockers will
   * notify it, and otherwise {@code poll}.
   */
  long pauseBehind(List<Occupant> blockers, Topic topic, long waited, long poll) {
    boolean notified = waited > Pace.LONG_WAIT && !blockers.isEmpty();
    for (int i = 0; notified && i < blockers.size(); i++) {
      notified = blockers.get(i).subscribe(topic, this::wake);
    }
    return notified ? Pace.HEARTBEAT : poll;
  }

  void wake() {
    lock.lock();
    try {
      count.incrementAndGet();
      woken.signalAll();
    } finally {
      lock.unlock();
    }
    onWake.run();
  }

  /** Returns how many there have been. */
  long count() {
    return count.get();
  }

  /** Sleeps for a time, or until there have been more than {@code seen}. */
  void await(long seen, long nanos) throws InterruptedException {
    lock.lockInterruptibly();
    try {
      for (long left = nanos; left > 0 && count.get() == seen; ) {
        left = woken.awaitNanos(left);
      }
    } finally {
      lock.unlock();
    }
  }
}
