package io.gpusched.kubernetes.model;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Context;
import io.gpusched.placement.FitTest;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Keeps apart the pods whose host ports or anti-affinity collide, and holds each member of a gang
 * to its own node rules where the members' rules differ. Not thread-safe.
 */
public final class Neighbors implements FitTest {
  /** A workload with this label stands for the one that it names, as a replay's copies do. */
  public static final String ORIGINAL = "original";

  private record Replicas(List<Presence> presences, List<NodeRules> ownRules) {
    boolean repels() {
      return presences.stream().anyMatch(presence -> !presence.avoids().isEmpty());
    }
  }

  private final Map<String, Replicas> byWorkload = new HashMap<>();

  /** How many workloads have anti-affinity. With none, most pods need no look at their node. */
  private int repelling;

  /** Returns the rules that some replicas all have, or null if they need a filter each. */
  public static @Nullable NodeRules commonRules(List<NodeRules> rules) {
    return rules.isEmpty() || !rules.stream().allMatch(rules.get(0)::equals) ? null : rules.get(0);
  }

  /**
   * Records the replicas of a workload.
   *
   * @param ownRules those of each replica, or none if the workload's filter has them
   * @return whether that changed what was known of them
   */
  public boolean put(String workloadId, List<Presence> presences, List<NodeRules> ownRules) {
    Replicas replicas = new Replicas(presences, ownRules);
    Replicas old = byWorkload.get(workloadId);
    remove(workloadId);
    byWorkload.put(workloadId, replicas);
    repelling += replicas.repels() ? 1 : 0;
    return old != null && !old.equals(replicas);
  }

  /** Forgets a workload. */
  public void remove(String workloadId) {
    Replicas old = byWorkload.remove(workloadId);
    repelling -= old != null && old.repels() ? 1 : 0;
  }

  @Override
  public boolean fits(Context context) {
    Replicas pending = replicasOf(context.workload());
    if (!pending.ownRules.isEmpty()
        && !pending.ownRules.get(context.replica()).test(context.node())) {
      return false;
    }
    Presence pod = pending.presences.get(context.replica());
    if (repelling == 0 && pod.ports().isEmpty()) {
      return true;
    }
    return context.neighbors().stream()
        .noneMatch(
            other -> pod.collidesWith(replicasOf(other.workload()).presences.get(other.replica())));
  }

  @Override
  public Object equivalenceKey(Workload workload) {
    return replicasOf(workload);
  }

  private Replicas replicasOf(Workload workload) {
    String id = workload.labels().getOrDefault(ORIGINAL, workload.id());
    return requireNonNull(byWorkload.get(id), id);
  }
}
