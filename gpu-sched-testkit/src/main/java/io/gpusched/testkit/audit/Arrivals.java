package io.gpusched.testkit.audit;

import static java.util.Objects.requireNonNull;

import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BinaryOperator;

/** The workloads that wait, and when each live one was submitted. */
final class Arrivals {
  private final Map<String, Workload> waiting = new LinkedHashMap<>();
  private final Set<String> held = new HashSet<>();
  private final Map<String, Instant> submittedAt = new HashMap<>();

  /** A workload that comes back after a failed launch counts from the earlier of its two times. */
  void add(Workload workload, Instant now) {
    waiting.put(workload.id(), workload);
    submittedAt.merge(workload.id(), now, BinaryOperator.minBy(Comparator.naturalOrder()));
  }

  void started(String id) {
    waiting.remove(id);
  }

  void edit(Workload edited) {
    waiting.replace(edited.id(), edited);
  }

  void setHeld(String id, boolean isHeld) {
    if (isHeld) {
      held.add(id);
    } else {
      held.remove(id);
    }
  }

  boolean isHeld(String id) {
    return held.contains(id);
  }

  void forget(String id) {
    held.remove(id);
    waiting.remove(id);
    submittedAt.remove(id);
  }

  boolean isWaiting(String id) {
    return waiting.containsKey(id);
  }

  boolean isWaiting(Workload workload) {
    return workload.equals(waiting.get(workload.id()));
  }

  Instant submittedAt(Workload workload) {
    return requireNonNull(submittedAt.get(workload.id()));
  }

  List<Workload> waiting() {
    return List.copyOf(waiting.values());
  }

  int size() {
    return waiting.size();
  }
}
