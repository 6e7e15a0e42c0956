package io.gpusched.placement;

import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Why a workload does not start, as data and as a sentence. Immutable. Only the library implements
 * this interface.
 */
public interface Explanation {
  /** Returns the main cause. */
  Reason reason();

  /** Returns the whole explanation in words. The wording may change between releases. */
  String message();

  /**
   * Returns the path of the queue whose {@code max} or {@code maxPerUser} is in the way, if one is.
   */
  Optional<String> limitingQueue();

  /** Returns by how much the workload would pass that maximum. */
  Resources overLimit();

  /**
   * Returns how many nodes are short of each resource for a replica that finds no place, sorted by
   * name. A node may be short of several. {@code gpu} stands for any lack of room on devices.
   */
  Map<String, Integer> nodesShortOf();

  /**
   * Returns how many nodes each constraint rules out, sorted by name: {@code anti-affinity}, {@code
   * cordon}, {@code fit-test}, {@code gpu-model}, {@code node-filter}, {@code node-labels} or
   * {@code window}.
   */
  Map<String, Integer> nodesRuledOutBy();

  /** Returns the ids of the workloads whose reservations hold room that this one could use. */
  List<String> reservedFor();

  /** Returns why preemption does not help, if it was considered. */
  Optional<Reason> whyNoVictims();
}
