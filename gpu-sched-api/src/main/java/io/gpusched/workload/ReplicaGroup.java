package io.gpusched.workload;

import io.gpusched.request.Request;
import org.jspecify.annotations.Nullable;

/** Replicas of a workload that ask for the same and have consecutive numbers. Immutable. */
public final class ReplicaGroup {
  private final Request request;
  private final int first;
  private final int count;

  ReplicaGroup(Request request, int first, int count) {
    this.request = request;
    this.first = first;
    this.count = count;
  }

  /** Returns what each replica asks for. */
  public Request request() {
    return request;
  }

  /** Returns the number of its first replica. */
  public int first() {
    return first;
  }

  /** Returns how many replicas it has. */
  public int count() {
    return count;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof ReplicaGroup that
        && first == that.first
        && count == that.count
        && request.equals(that.request);
  }

  @Override
  public int hashCode() {
    return 31 * request.hashCode() + count;
  }

  @Override
  public String toString() {
    return count + " of " + request;
  }
}
