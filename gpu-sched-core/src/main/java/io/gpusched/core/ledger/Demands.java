package io.gpusched.core.ledger;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Turns workloads into demands, and keeps the names that those use for as long as they do. */
public final class Demands {
  private static final int MAX_CACHED_SHAPES = 8192;

  private final ResourceIds ids;
  private final QueueTable queues;
  private final Map<Shape.Key, Shape[]> shapes = new HashMap<>();
  private final Multiset<String> antiAffinityGroups = HashMultiset.create();

  Demands(ResourceIds ids, QueueTable queues) {
    this.ids = ids;
    this.queues = queues;
  }

  /** Returns a demand, which the caller must close. If it throws, nothing has changed. */
  public Demand open(Workload workload) {
    Constraints constraints = workload.constraints();
    List<ReplicaGroup> groups = workload.replicaGroups();
    Shape.Key first = new Shape.Key(groups.get(0).request(), constraints);
    Shape[] known = groups.size() == 1 ? shapes.get(first) : null;
    Shape[] compiled = known == null ? compile(workload, first) : known;
    if (constraints.group().isPresent()) {
      antiAffinityGroups.add(constraints.group().get());
    }
    return new Demand(
        workload, compiled, queues.retain(workload.queue(), workload.user().orElse("")), this);
  }

  /** Returns the shape of a request that no live workload need have, less any unknown resource. */
  public Shape shapeOf(Request request, Constraints constraints) {
    return new Shape(
        new Shape.Key(request, constraints), ids.vector(request.resources(), ids::isKnown));
  }

  /** Returns whether a workload is in the anti-affinity group of its id, and others name that. */
  public boolean sharesImplicitGroup(Workload workload) {
    return workload.constraints().group().isEmpty() && antiAffinityGroups.contains(workload.id());
  }

  /** Returns the anti-affinity group that a workload names, if another live workload does too. */
  public @Nullable String sharedGroupOf(Workload workload) {
    String group = workload.constraints().group().orElse(null);
    return group != null && antiAffinityGroups.count(group) > 1 ? group : null;
  }

  void close(Demand demand, Payer payer) {
    if (demand.leastCharge().length > ResourceIds.STANDARD) {
      ids.release(extendedResources(demand.workload()));
    }
    demand.workload().constraints().group().ifPresent(antiAffinityGroups::remove);
    queues.release(payer);
  }

  private Shape[] compile(Workload workload, Shape.Key first) {
    Set<String> extended = extendedResources(workload);
    ids.retain(extended);
    if (shapes.size() > MAX_CACHED_SHAPES) {
      shapes.clear();
    }
    Shape[] compiled = new Shape[workload.replicaGroups().size()];
    for (int group = 0; group < compiled.length; group++) {
      Request request = workload.replicaGroups().get(group).request();
      Resources asked = request.resources();
      compiled[group] =
          new Shape(
              group == 0 ? first : new Shape.Key(request, workload.constraints()),
              extended.isEmpty()
                  ? new long[] {asked.cpuMillis(), asked.memoryBytes(), 0}
                  : ids.vector(asked));
    }
    // The id of an extended resource may later go to another, so such shapes are not kept.
    if (compiled.length == 1 && extended.isEmpty()) {
      shapes.put(first, compiled);
    }
    return compiled;
  }

  private static Set<String> extendedResources(Workload workload) {
    Set<String> names = Set.of();
    for (ReplicaGroup group : workload.replicaGroups()) {
      for (String name : group.request().resources().names()) {
        if (!ResourceIds.isStandard(name)) {
          names = names.isEmpty() ? new TreeSet<>() : names;
          names.add(name);
        }
      }
    }
    return names;
  }
}
