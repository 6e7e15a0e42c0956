package io.gpusched.core.pending;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;

/**
 * What waiters have in common if they take turns to reserve: they are of one queue, priority and
 * size, and can use the same nodes. Room that is gathered for one of them will mostly serve the
 * next.
 *
 * @param user their user if the queue caps each one, since one user may then be stuck and another
 *     not
 */
public record Peers(
    String queue,
    String user,
    int priority,
    int replicas,
    long gpuMillis,
    Constraints constraints) {
  public static Peers of(Demand demand) {
    Workload workload = demand.workload();
    return new Peers(
        workload.queue(),
        demand.quota().limitsUser() ? demand.user().name() : "",
        workload.priority(),
        demand.size(),
        demand.leastCharge()[ResourceIds.GPU],
        NodeSelector.withoutGroupName(workload.constraints()));
  }
}
