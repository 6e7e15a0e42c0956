package io.gpusched.core.gate.table;

import java.util.function.LongPredicate;

/** Tells which clients of a table are alive. A token that was once found dead stays dead. */
public interface Presence {
  /** The presence of a table that lives and dies with all of its clients. */
  Presence ONE_PROCESS =
      new Presence() {
        @Override
        public boolean spansProcesses() {
          return false;
        }

        @Override
        public long process() {
          return 1;
        }

        @Override
        public Runnable announce(long token) {
          return () -> {};
        }

        @Override
        public boolean isAlive(long process, long token) {
          return true;
        }

        @Override
        public LongPredicate sweep() {
          return token -> true;
        }
      };

  /** Returns whether clients can act, stop or die without this process hearing of it. */
  boolean spansProcesses();

  /** Returns a number for this process that no other process has. */
  long process();

  /** Makes {@code token} alive until this process ends or runs the result. */
  Runnable announce(long token);

  /** Returns false only if the client is surely gone. */
  boolean isAlive(long process, long token);

  /** Clears away the traces of the dead, and tells which earlier announced tokens are alive. */
  LongPredicate sweep();

  /** Readies a notification from a client of this process. Returns false if it cannot. */
  default boolean prepare(long token, long notification) {
    return false;
  }

  /** Sends a notification that has been prepared. */
  default void send(long token, long notification) {}

  /**
   * Returns true if {@code onEnd} will run once a client has sent a notification, or has gone. It
   * may run sooner.
   *
   * @param onStart runs first, unless this process had subscribed already
   */
  default boolean subscribe(
      long process, long token, long notification, Runnable onStart, Runnable onEnd) {
    return false;
  }

  /** Lets go of whatever it keeps open to answer quickly, and ends its subscriptions. */
  default void rest() {}
}
