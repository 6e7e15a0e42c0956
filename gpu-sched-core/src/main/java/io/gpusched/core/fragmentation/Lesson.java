package io.gpusched.core.fragmentation;

import com.google.common.math.IntMath;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeKind;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The facts from which a {@link DemandModel} is worked out. They may be older than the numbers that
 * resources have now, so they are read by the resources' names.
 *
 * @param turnover from 0 if no work ends to 1 if it ends as fast as it comes
 */
record Lesson(List<Demand.Group> mix, Map<NodeKind, Integer> fleet, double turnover) {
  static final Lesson NONE = new Lesson(List.of(), Map.of(), 0);

  /** Requests for a resource that no node has are left out. */
  DemandModel modelFor(Ledger ledger) {
    NodeTable nodes = ledger.nodes();
    Map<Shape, Shape> current = new HashMap<>();
    List<Demand.Group> requests = new ArrayList<>(mix.size());
    for (Demand.Group request : mix) {
      if (request.shape().hasOnlyStandardResources()) {
        requests.add(request);
      } else if (request.shape().request().resources().names().stream().allMatch(nodes::has)) {
        Shape shape =
            current.computeIfAbsent(
                request.shape(), old -> ledger.demands().shapeOf(old.request(), old.constraints()));
        requests.add(new Demand.Group(shape, request.count()));
      }
    }
    Map<NodeKind, Integer> kinds = new HashMap<>();
    fleet.forEach(
        (kind, count) -> kinds.merge(nodes.kindOf(kind.sample()), count, IntMath::saturatedAdd));
    int[] resources =
        Arrays.stream(ledger.ids().hostResources())
            .filter(id -> id < ResourceIds.GPU || nodes.capacity().get(id) > 0)
            .toArray();
    return new DemandModel(requests, new Fleet(kinds), resources, turnover);
  }
}
