package io.gpusched.core.gate.file;

import io.gpusched.core.gate.process.Daemons;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/**
 * Waits for notifications from other processes. A client holds a lock on one byte of its lock file
 * for each notification that it has yet to send, and a thread here blocks until it can lock that
 * byte. So the OS wakes the thread when the client lets go, and also when the client dies.
 */
final class Subscriptions {
  /** Each takes a thread. Whoever needs more has to poll. */
  private static final int MOST = 16;

  /** A client that has news more often than this is polled, which costs that client nothing. */
  private static final long COOL_DOWN_MILLIS = 100;

  private record Key(long token, long notification) {}

  /** Opens a client's lock file for reading. */
  interface Opener {
    FileChannel open() throws IOException;
  }

  // Guarded by this.
  private final Map<Key, Thread> pending = new HashMap<>();
  private final Set<Long> coolingDown = new HashSet<>();

  /** See {@link Presence#subscribe}. */
  synchronized boolean add(
      long token, long notification, Opener file, Runnable onStart, Runnable onEnd) {
    Key key = new Key(token, notification);
    if (!pending.containsKey(key) && !coolingDown.contains(token) && pending.size() < MOST) {
      pending.put(
          key, Daemons.start("gpu-sched-gate-subscriber", () -> await(key, file, onStart, onEnd)));
    }
    return pending.containsKey(key);
  }

  synchronized void endAll() {
    pending.values().forEach(Thread::interrupt);
  }

  private void await(Key key, Opener file, Runnable onStart, Runnable onEnd) {
    try (FileChannel channel = file.open()) {
      onStart.run();
      channel.lock(key.notification, 1, true).release();
    } catch (IOException | RuntimeException | InternalError cannotWait) {
      // The waiters look for themselves, and find whatever is wrong with the gate.
    }
    synchronized (this) {
      pending.remove(key);
      coolingDown.add(key.token);
    }
    onEnd.run();
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(COOL_DOWN_MILLIS));
    synchronized (this) {
      coolingDown.remove(key.token);
    }
  }
}
