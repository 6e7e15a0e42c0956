package io.gpusched.scheduler;

import io.gpusched.check.Checks;
import io.gpusched.queue.QueueTree;
import java.util.Optional;

/** Which waiting workloads to list. Immutable: each method returns a changed copy. */
public final class PendingQuery {
  /** The most workloads that a page may have. */
  public static final int MAX_LIMIT = 1_000;

  private static final PendingQuery ALL =
      new PendingQuery(QueueTree.ROOT, Optional.empty(), 0, 50, false);

  private final String queue;
  private final Optional<String> user;
  private final int offset;
  private final int limit;
  private final boolean startTimes;

  private PendingQuery(
      String queue, Optional<String> user, int offset, int limit, boolean startTimes) {
    this.queue = queue;
    this.user = user;
    this.offset = offset;
    this.limit = limit;
    this.startTimes = startTimes;
  }

  /** Returns the query for the first 50 of all, without start times. */
  public static PendingQuery all() {
    return ALL;
  }

  /** Keeps it to a queue and those below it. */
  public PendingQuery inQueue(String path) {
    return new PendingQuery(QueueTree.normalize(path), user, offset, limit, startTimes);
  }

  /** Keeps it to one user. */
  public PendingQuery ofUser(String name) {
    return new PendingQuery(
        queue, Optional.of(Checks.name("user", name)), offset, limit, startTimes);
  }

  /** Passes over the first {@code offset} that match, and lists up to {@code limit}. */
  public PendingQuery page(int offset, int limit) {
    return new PendingQuery(
        queue,
        user,
        Checks.range("offset", offset, 0, Integer.MAX_VALUE),
        Checks.range("limit", limit, 1, MAX_LIMIT),
        startTimes);
  }

  /**
   * Asks for {@linkplain PendingWorkload#estimatedStart() estimated starts}. They take time in
   * proportion to the nodes and the work that runs.
   */
  public PendingQuery withStartTimes() {
    return new PendingQuery(queue, user, offset, limit, true);
  }

  /** Returns the path of the queue, which is {@link QueueTree#ROOT} for all. */
  public String queue() {
    return queue;
  }

  /** Returns the user, or empty for all. */
  public Optional<String> user() {
    return user;
  }

  /** Returns how many are passed over. */
  public int offset() {
    return offset;
  }

  /** Returns the most that are listed. */
  public int limit() {
    return limit;
  }

  /** Returns whether starts are estimated. */
  public boolean hasStartTimes() {
    return startTimes;
  }
}
