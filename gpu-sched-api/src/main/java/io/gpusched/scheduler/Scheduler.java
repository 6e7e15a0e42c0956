package io.gpusched.scheduler;

import io.gpusched.cluster.Node;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/**
 * A GPU scheduler as a state machine. The host reports what is true, calls {@link #schedule()}, and
 * carries out the decisions. It has no threads, I/O or randomness, and reads time only from the
 * clock it was given, so the same calls give the same decisions.
 *
 * <p>Not thread-safe, and policies and hooks may not call it. A call that throws {@link
 * IllegalArgumentException} changes nothing. Calls that take an allocation id return false, and
 * change nothing, if that allocation is not live. Only the library implements this interface.
 */
public interface Scheduler {
  /**
   * Adds a node, or replaces the one of that name, under running work too. Workloads whose devices
   * fail or vanish are reported by the next {@link #schedule()}.
   *
   * @throws IllegalArgumentException if the cluster's total of a resource would not fit in 64 bits
   */
  void putNode(Node node);

  /**
   * Removes a node. Its workloads are reported by the next {@link #schedule()}, and stay booked
   * until they are released.
   *
   * @return false if there is no such node
   */
  boolean removeNode(String name);

  /** Returns the node of this name. */
  Optional<Node> node(String name);

  /**
   * Replaces the queues. Running work whose leaf is gone is charged to the nearest queue above it
   * that remains. Waiting work whose leaf is gone waits until it is back.
   */
  void setQueues(QueueTree queues);

  /**
   * Sets nodes or GPUs aside, in place of any window with the same id. It binds from now on, stops
   * nothing that runs, and is dropped when it ends.
   *
   * @return the allocations in its way that are not sure to end before it begins
   * @throws IllegalArgumentException if it has ended, names an unknown node or queue, or asks for
   *     more GPUs than other windows leave
   */
  List<Allocation> putWindow(Window window);

  /**
   * Ends a window early.
   *
   * @return false if there is no such window
   */
  boolean removeWindow(String id);

  /**
   * Adds a workload to its queue.
   *
   * @return false, changing nothing, if an equal workload already waits, runs or is stopping
   * @throws IllegalArgumentException if its id is in use by a different workload, or its queue is
   *     not a leaf of the tree
   */
  boolean submit(Workload workload);

  /**
   * Takes a waiting workload out of its queue, and ends its reservation. For a moved workload that
   * was released and will not come back, it ends the reservation alone.
   *
   * @return false if it does not wait. One that has started must be released
   */
  boolean withdraw(String workloadId);

  /**
   * Changes a live workload in place, as in {@code edit(id, w -> w.priority(5))}. Of one that
   * waits, all but the id, the replicas and the constraints may change. It keeps its age, and its
   * reservation if that still holds. Of one that runs, only the time limit may change.
   *
   * @return false if it neither waits nor runs, or is stopping
   * @throws IllegalArgumentException if something else changes, the queue is not a leaf, or it
   *     would run into a window that it was to end before
   */
  boolean edit(String workloadId, Consumer<Workload.Builder> change);

  /**
   * Keeps a waiting workload from starting until {@link #unhold}. It keeps its age, and gives up
   * any reservation.
   *
   * @return false if it does not wait
   */
  boolean hold(String workloadId);

  /**
   * Lets a held workload take its place in line again.
   *
   * @return false if it does not wait
   */
  boolean unhold(String workloadId);

  /**
   * Has a waiting workload take no more victims for the rest of this wait, as when its caller will
   * give up before a victim could stop. It keeps its place in line and its reservation.
   *
   * @return false if it does not wait
   */
  boolean forbidPreemption(String workloadId);

  /**
   * Decides all that can be decided now, and returns the decisions in the order to carry them out.
   * Call it after any change and at {@link #nextWakeUp()}. With nothing changed it returns at once.
   *
   * <p>A workload whose policy, filter or hook throws goes on waiting, with {@link
   * Reason#HOOK_FAILED}, and the others are served.
   */
  List<Decision> schedule();

  /** Returns the clock that it reads, on which {@link #nextWakeUp()} lies. */
  InstantSource clock();

  /**
   * Returns a time before which time alone changes no decision, as of the last {@link #schedule()},
   * or empty if it never will. A round at that time may find nothing to do.
   */
  Optional<Instant> nextWakeUp();

  /**
   * Makes the next {@link #schedule()} try all waiting work again, because a hook's answers
   * changed.
   */
  void reconsider();

  /**
   * Does what {@link #reconsider} does, where the answers changed for one workload only: one that
   * waits, or one that runs and that the hooks see as a neighbour or a victim. An unknown id
   * changes nothing.
   */
  void reconsiderWorkload(String workloadId);

  /** Frees the room of an allocation that has ended, and forgets its workload. */
  boolean release(AllocationId id);

  /**
   * Frees the room of one replica. Releasing the last one releases the allocation. If the replica
   * had not been told to stop, it is taken to have finished, and an elastic workload grows no more.
   */
  boolean release(AllocationId id, int replica);

  /**
   * Frees the room of a lost replica, if it still has any, and asks for a replacement. That has the
   * same number, stays in the gang's domain and on its GPU model, goes ahead of all waiting work,
   * and may preempt as the workload could. It comes as a {@link Decision.Grown}.
   *
   * <p>A replica above an elastic workload's minimum is replaced only as the workload grows again.
   *
   * @param keepFor how long the other replicas keep their room, before {@link
   *     Decision.RepairFailed}
   * @return false if the allocation is not live, or is stopping
   * @throws IllegalArgumentException if the workload has no replica of this number
   */
  boolean replace(AllocationId id, int replica, Duration keepFor);

  /**
   * Frees the room of an allocation that could not be launched. Its workload waits again, after a
   * back-off that doubles with each failure. If other attempts of it were restored, it starts only
   * once they too are released.
   */
  boolean launchFailed(AllocationId id);

  /** Records that an allocation has just saved its work, which makes it a cheaper victim. */
  boolean checkpoint(AllocationId id);

  /** Records that the host is stopping an allocation, so that its room can be reserved. */
  boolean markStopping(AllocationId id);

  /**
   * Records that a stopping allocation, or its stopping replicas, could not be stopped. It runs on,
   * is not chosen again for the length of the victim timeout, and those who waited for it are
   * planned afresh.
   *
   * @return false if it was not stopping
   */
  boolean stopFailed(AllocationId id);

  /**
   * Books an allocation that is already running or stopping, as after a restart. Allocations may
   * come in any order, before their nodes, and above any capacity or maximum. If the workload was
   * waiting, it no longer does.
   *
   * @return false, changing nothing, if this allocation id is already live
   * @throws IllegalArgumentException if either id is in use by a different workload, or total usage
   *     would not fit in 64 bits
   */
  boolean restore(Allocation allocation);

  /** Releases every allocation that is not in {@code live}, and returns them. */
  List<Allocation> reconcile(Set<AllocationId> live);

  /**
   * Returns the workload's live allocation as it stands now, the latest if several were restored.
   */
  Optional<Allocation> allocation(String workloadId);

  /** Returns why a workload waits. It looks at every node, and changes nothing. */
  Explanation explain(String workloadId);

  /**
   * Returns what would be done for a workload if it were served next, and changes nothing. It need
   * not have been submitted. An exception from a policy, filter or hook passes through.
   */
  Plan preview(Workload workload);

  /**
   * Lists waiting workloads in the order in which they would be served if none ended and all
   * fitted: the owners of reservations, the others by their queues' and users' turns, and held ones
   * last.
   */
  PendingPage pending(PendingQuery query);

  /**
   * Returns the GPU time up to now, sorted by queue, user and model. The totals never fall, and are
   * part of the saved state. Restored work counts from its restore.
   */
  List<GpuTime> gpuTime();

  /** Returns all that it knows, from which another scheduler goes on with the same decisions. */
  SavedState state();

  /** Returns the nodes, queues, windows, allocations and reservations. */
  ClusterSnapshot snapshot();

  /** Returns the gauges and counters. */
  SchedulerStats stats();

  /** Returns each queue's gauges by path, the root first and parents before their children. */
  Map<String, QueueStats> queueStats();
}
