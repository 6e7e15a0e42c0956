package io.gpusched.core.gate.file;

import io.gpusched.core.gate.process.Daemons;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;

/**
 * Waits for notifications from other processes. A client holds a lock on one byte of its lock file
 * for each notification that it has yet to send, and a thread here blocks until it can lock that
 * byte. So the OS wakes the thread when the client lets go, and also when the client dies.
 */
final class Subscriptions {
  /** The JVM refuses two waits for one byte, so all gates share these. */
  static final Subscriptions OF_THIS_PROCESS = new Subscriptions();

  /** Each takes a thread. Whoever needs more has to poll. */
  private static final int MOST = 32;

  /** A client that has news more often than this is polled, which costs that client nothing. */
  private static final Duration AFTER_NEWS = Duration.ofMillis(100);

  /** The OS refuses the wait for as long as two processes would wait for each other's locks. */
  private static final Duration AFTER_REFUSAL = Duration.ofSeconds(5);

  private record Key(Path file, long notification) {}

  /** Opens a client's lock file for reading. */
  interface Opener {
    FileChannel open() throws IOException;
  }

  // Guarded by this.
  private final Map<Key, Thread> pending = new HashMap<>();
  private final Set<Path> coolingDown = new HashSet<>();

  private Subscriptions() {}

  /** See {@link Presence#subscribe}. Of several that share one, only the first is called back. */
  synchronized boolean add(
      Path file, long notification, Opener opener, Runnable onStart, Runnable onEnd) {
    Key key = new Key(file, notification);
    if (!pending.containsKey(key) && !coolingDown.contains(file) && pending.size() < MOST) {
      pending.put(
          key,
          Daemons.start("gpu-sched-gate-subscriber", () -> await(key, opener, onStart, onEnd)));
    }
    return pending.containsKey(key);
  }

  /** Ends those on some files. Whoever still waits is woken, and subscribes again. */
  synchronized void end(Predicate<Path> files) {
    pending.forEach(
        (key, thread) -> {
          if (files.test(key.file)) {
            thread.interrupt();
          }
        });
  }

  private void await(Key key, Opener opener, Runnable onStart, Runnable onEnd) {
    Duration coolDown = AFTER_NEWS;
    try (FileChannel channel = opener.open()) {
      onStart.run();
      channel.lock(key.notification, 1, true).release();
    } catch (IOException | RuntimeException | InternalError cannotWait) {
      // The waiters look for themselves, and find whatever is wrong with the gate.
      coolDown = Thread.interrupted() ? AFTER_NEWS : AFTER_REFUSAL;
    }
    synchronized (this) {
      pending.remove(key);
      coolingDown.add(key.file);
    }
    onEnd.run();
    LockSupport.parkNanos(coolDown.toNanos());
    synchronized (this) {
      coolingDown.remove(key.file);
    }
  }
}
