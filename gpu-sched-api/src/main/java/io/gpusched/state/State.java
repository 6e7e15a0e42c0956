package io.gpusched.state;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.SavedState;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * The whole state of a scheduler.
 *
 * @param running in the order in which it was booked, as are the reservations
 * @param undelivered the decisions that the next round hands out
 */
public record State(
    Instant time,
    Topology topology,
    List<Node> nodes,
    QueueTree queues,
    List<Window> windows,
    List<Running> running,
    List<Waiting> waiting,
    List<Repair> repairs,
    List<Reserved> reservations,
    List<Decision> undelivered,
    Past past,
    Turns turns,
    Learnt learnt,
    Counters counters,
    Oddities oddities)
    implements SavedState {
  /** The lost replicas of an allocation, which wait to be replaced. */
  public record Repair(
      String allocation, List<Integer> replicas, Instant deadline, Wait progress) {}

  /** A workload that waits. */
  public record Waiting(Workload workload, Age age, Wait progress) {}

  /**
   * What a host can bring about, but what is a contradiction in a file that does not list it.
   *
   * @param missingNodes those that have gone, and on which room is still booked
   * @param missingQueues those that work names, and that are no leaves of the tree
   */
  public record Oddities(
      Set<String> overcommittedNodes, Set<String> missingNodes, Set<String> missingQueues) {}

  @Override
  public List<Allocation> allocations() {
    return running.stream().map(Running::allocation).toList();
  }

  @Override
  public List<Workload> pending() {
    return waiting.stream().map(Waiting::workload).toList();
  }

  @Override
  public String toString() {
    return "SavedState[%s, %d running, %d waiting]".formatted(time, running.size(), waiting.size());
  }
}
