package io.gpusched.service;

import io.gpusched.scheduler.Decision;
import java.util.Optional;

/**
 * A request that the holder of a {@link Lease} stop its work and close it. Immutable. Only the
 * library implements this interface.
 */
public interface StopRequest {
  /** Returns why. */
  Cause cause();

  /** Returns why in words. The wording may change between releases. */
  String message();

  /**
   * Returns the {@link Decision.Preempted}, {@link Decision.Lost} or {@link Decision.RepairFailed}
   * behind the request, if there is one.
   */
  Optional<Decision> decision();

  /**
   * Why work is to stop. Later releases add causes, so this is not an enum: compare with {@code
   * equals}, and stop for the ones you do not know too.
   */
  final class Cause {
    /** Another workload gets the room, or the allocation was already stopping when restored. */
    public static final Cause PREEMPTED = new Cause("preempted");

    /** A node or device under the work failed or is gone. */
    public static final Cause LOST = new Cause("lost");

    /** The workload's time limit has passed. */
    public static final Cause TIME_LIMIT = new Cause("time-limit");

    /** The future of submitted work was cancelled, timed out or completed from outside. */
    public static final Cause CANCELLED = new Cause("cancelled");

    /** The service was closed. */
    public static final Cause SERVICE_CLOSED = new Cause("service-closed");

    private final String code;

    private Cause(String code) {
      this.code = code;
    }

    /** Returns a stable code in lower case, such as {@code time-limit}. */
    @Override
    public String toString() {
      return code;
    }
  }
}
