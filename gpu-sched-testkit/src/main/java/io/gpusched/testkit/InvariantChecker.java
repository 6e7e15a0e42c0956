package io.gpusched.testkit;

import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.audit.CheckedScheduler;

/**
 * Holds a scheduler to its rules while a test drives it. The checker keeps books of its own, and
 * shares no code with the scheduler. It checks that:
 *
 * <ul>
 *   <li>a start or reservation is for a whole workload that waits, and meets its constraints;
 *   <li>it overcommits no node or device, and passes no maximum of a queue or a user;
 *   <li>work that is not preemptible leaves room for the other queues' guarantees;
 *   <li>reserved room goes to no one else, but for backfill that ends in time, provisional work,
 *       and other owners of reservations;
 *   <li>every victim and displaced reservation was allowed, and victims come with a reservation;
 *   <li>every reservation ends once, and a lost node or device is reported;
 *   <li>return values and gauges agree with the books.
 * </ul>
 */
public final class InvariantChecker {
  private InvariantChecker() {}

  /**
   * Returns a scheduler that passes every call on to {@code scheduler}, and throws an {@link
   * AssertionError} that names the rule when one is broken. Make all further calls through it. Not
   * thread-safe.
   *
   * @throws IllegalArgumentException if a workload already waits there
   */
  public static Scheduler wrap(Scheduler scheduler) {
    return new CheckedScheduler(scheduler, (books, grant) -> {});
  }
}
