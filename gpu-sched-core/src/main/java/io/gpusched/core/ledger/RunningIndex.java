package io.gpusched.core.ledger;

import static java.util.Objects.requireNonNull;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The running grants that may be preempted, by priority, then leaf, then newest first. */
public final class RunningIndex {
  private final NavigableMap<Integer, Map<QueueState, Grant>> newest = new TreeMap<>();

  RunningIndex() {}

  /**
   * Returns each leaf's newest grant, by ascending priority. {@link Grant#older()} leads to the
   * rest. Callers must not change the maps.
   */
  public NavigableMap<Integer, Map<QueueState, Grant>> byPriority() {
    return newest;
  }

  void add(Grant grant) {
    if (isListed(grant)) {
      Grant older =
          newest
              .computeIfAbsent(grant.workload().priority(), priority -> new LinkedHashMap<>())
              .put(grant.demand().leaf(), grant);
      grant.newer = null;
      grant.older = older;
      if (older != null) {
        older.newer = grant;
      }
    }
  }

  void remove(Grant grant) {
    if (!isListed(grant)) {
      return;
    }
    Grant older = grant.older;
    if (older != null) {
      older.newer = grant.newer;
    }
    if (grant.newer != null) {
      grant.newer.older = older;
    } else {
      Map<QueueState, Grant> leaves = requireNonNull(newest.get(grant.workload().priority()));
      leaves.compute(grant.demand().leaf(), (leaf, first) -> older);
      if (leaves.isEmpty()) {
        newest.remove(grant.workload().priority());
      }
    }
    grant.older = null;
    grant.newer = null;
  }

  void clear() {
    newest.clear();
  }

  private static boolean isListed(Grant grant) {
    return grant.workload().isPreemptible() && !grant.isStopping();
  }
}
