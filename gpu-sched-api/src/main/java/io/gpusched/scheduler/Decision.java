package io.gpusched.scheduler;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;

/**
 * Something that the host must do, or may want to record. Immutable. Only the library implements
 * this interface and its kinds.
 *
 * <p>Later releases add kinds. Pass a {@link DecisionListener} to {@link #accept}, or test with
 * {@code instanceof} and ignore the rest.
 */
public interface Decision {
  /** Returns the workload that it concerns. */
  Workload workload();

  /** Returns when it was made, by the scheduler's clock. */
  Instant time();

  /** Calls the listener's method for this kind. */
  void accept(DecisionListener listener);

  /** Start the workload on these nodes and devices, and release the allocation when it ends. */
  interface Allocated extends Decision {
    /** Returns where to start it. */
    Allocation allocation();

    /** Returns whether it starts in the room that was reserved for it. */
    boolean isFromReservation();

    /** Returns whether it borrows reserved room, which its time limit gives back in time. */
    boolean isBackfill();

    /** Returns whether it borrows reserved room, and is preempted when the owner can start. */
    default boolean isProvisional() {
      return allocation().isProvisional();
    }
  }

  /** Stop the workload, then release the allocation. To run it again, submit it after that. */
  interface Preempted extends Decision {
    /** Returns what to stop. */
    Allocation allocation();

    /** Returns the workload that gets the room. */
    Workload preemptor();

    /**
     * Returns whether it is only moved. A {@link Reserved} for it follows, and it starts there if
     * it is submitted again within the victim timeout of its release.
     */
    boolean isMove();
  }

  /**
   * Start more replicas of a workload that runs: because it is elastic, or to replace lost ones.
   */
  interface Grown extends Decision {
    /** Returns the allocation with them. */
    Allocation allocation();

    /** Returns where to start them. */
    List<Assignment> added();

    /** Returns whether they are the replacements that the host asked for. */
    boolean isRepair();
  }

  /** Stop some replicas of an elastic workload, then release each. The rest runs on. */
  interface Shrunk extends Decision {
    /** Returns the allocation, in which they are stopping. */
    Allocation allocation();

    /** Returns what to stop. */
    List<Assignment> leaving();

    /**
     * Returns the workload that gets the room. It is the workload itself if the room is for its own
     * repair, or if a replica of the same step was lost.
     */
    Workload preemptor();
  }

  /** Lost replicas could not be replaced in time. Stop the rest, as if it had been preempted. */
  interface RepairFailed extends Decision {
    /** Returns what to stop. */
    Allocation allocation();
  }

  /**
   * Room is now kept for the workload. It follows the preemptions that make the room, if any. A
   * start that the same round took back may also show as a reservation that is then displaced.
   */
  interface Reserved extends Decision {
    /** Returns the room. */
    Reservation reservation();
  }

  /**
   * A reservation ended. Each {@link Reserved} is followed by one, after the start if there is one.
   */
  interface Unreserved extends Decision {
    /** Returns the reservation as it last stood. */
    Reservation reservation();

    /** Returns why it ended. */
    Reason reason();
  }

  /**
   * A node or device under the workload is gone. Its room stays booked until the host releases it.
   */
  interface Lost extends Decision {
    /** Returns the allocation that is hit. */
    Allocation allocation();

    /** Returns the node's name. */
    String node();

    /** Returns the devices that failed or vanished, or nothing if the whole node was removed. */
    List<String> gpuIds();
  }
}
