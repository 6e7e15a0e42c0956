package io.gpusched.workload;

import io.gpusched.request.Request;
import org.jspecify.annotations.Nullable;

/**
 * Replicas of a workload that ask for the same and have consecutive numbers. Immutable.
 *
 * <p>In an elastic group the first {@link #min()} always run together. The others come and go in
 * steps of {@link #step()} consecutive numbers.
 */
public final class ReplicaGroup {
  private final Request request;
  private final int first;
  private final int min;
  private final int count;
  private final int step;

  ReplicaGroup(Request request, int first, int min, int count, int step) {
    this.request = request;
    this.first = first;
    this.min = min;
    this.count = count;
    this.step = min == count ? 1 : step;
  }

  /** Returns what each replica asks for. */
  public Request request() {
    return request;
  }

  /** Returns the number of its first replica. */
  public int first() {
    return first;
  }

  /** Returns how many replicas it has at the most. */
  public int count() {
    return count;
  }

  /** Returns how many it needs in order to run. */
  public int min() {
    return min;
  }

  /** Returns by how many replicas it grows and shrinks. */
  public int step() {
    return step;
  }

  /** Returns whether it can run with fewer than all its replicas. */
  public boolean isElastic() {
    return min < count;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ReplicaGroup that
        && first == that.first
        && min == that.min
        && count == that.count
        && step == that.step
        && request.equals(that.request);
  }

  @Override
  public int hashCode() {
    return 31 * request.hashCode() + count;
  }

  @Override
  public String toString() {
    return (isElastic() ? min + " to " : "") + count + " of " + request;
  }
}
