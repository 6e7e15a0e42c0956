package io.gpusched.model;

import io.gpusched.policy.NodePolicy;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What a scheduler takes to be free, as it shows it to a policy, and what it charges. */
record FreeRoom(Map<String, List<Object>> byNode, Map<String, Resources> chargedByQueue) {
  static FreeRoom of(Scheduler scheduler, String leaf) {
    Map<String, List<Object>> byNode = new TreeMap<>();
    NodePolicy spy =
        candidate -> {
          byNode.put(candidate.node().name(), List.of(candidate.free(), candidate.gpus()));
          return 0;
        };
    Request nothing = Request.builder().build();
    scheduler.preview(
        Workload.builder("probe").queue(leaf).replica(nothing).nodePolicy(spy).build());
    Map<String, Resources> charged = new TreeMap<>();
    scheduler
        .queueStats()
        .forEach((path, q) -> charged.put(path, q.allocated().plus(q.reserved())));
    charged.values().removeIf(Resources::isEmpty);
    return new FreeRoom(byNode, charged);
  }
}
