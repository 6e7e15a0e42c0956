package io.gpusched.core.gate.admission;

import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Topic;
import java.time.Duration;
import java.util.List;

/**
 * A wait for memory or for a place at a gate. Unlike a request for a permit, it looks at the gates
 * on its caller's thread, and sleeps here in between.
 */
final class TimedWait implements AutoCloseable {
  private final List<Gate> gates;
  private final Wakeups wakeups;
  private final long since;
  private final long timeout;
  private long seen;

  TimedWait(List<Gate> gates, Duration timeout) {
    this.gates = gates;
    this.wakeups = gates.get(0).dispatcher().wakeups();
    this.since = now();
    this.timeout = Pace.nanos(timeout);
    this.seen = wakeups.count();
    gates.forEach(gate -> gate.countWaiters(1));
  }

  @Override
  public void close() {
    gates.forEach(gate -> gate.countWaiters(-1));
  }

  long now() {
    return gates.get(0).table().now();
  }

  boolean isOver() {
    return now() - since >= timeout;
  }

  /** Sleeps until one of the blockers has news, or for {@code poll} if they cannot say so. */
  void sleepBehind(List<Occupant> blockers, Topic topic, long poll) throws InterruptedException {
    long waited = now() - since;
    long pause = wakeups.pauseBehind(blockers, topic, waited, poll);
    wakeups.await(seen, Math.min(pause, timeout - waited));
    seen = wakeups.count();
  }
}
