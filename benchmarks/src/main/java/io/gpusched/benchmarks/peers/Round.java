package io.gpusched.benchmarks.peers;

/**
 * A fresh scheduler that knows its nodes, with every request already built in that scheduler's own
 * types. Making one is not timed; {@link #place} is.
 */
public interface Round extends AutoCloseable {
  /** Submits the pods, schedules them, and reads where each went. Returns how many were placed. */
  int place();

  @Override
  default void close() {}
}
