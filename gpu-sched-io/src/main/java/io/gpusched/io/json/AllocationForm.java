package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.ifGiven;

import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The JSON form of an {@link Allocation}. */
record AllocationForm(
    String id,
    Workload workload,
    List<Assignment> assignments,
    Instant startedAt,
    @Nullable Instant checkpointedAt,
    @Nullable Instant stoppingSince,
    Map<Integer, Instant> stoppingReplicas,
    boolean provisional,
    int earlierPreemptions) {
  static AllocationForm of(Allocation work) {
    return new AllocationForm(
        work.id().toString(),
        work.workload(),
        work.assignments(),
        work.startedAt(),
        work.checkpointedAt().orElse(null),
        work.stoppingSince().orElse(null),
        work.stoppingReplicas(),
        work.isProvisional(),
        work.earlierPreemptions());
  }

  Allocation value() {
    Allocation.Builder work =
        Allocation.builder(AllocationId.of(id), workload, startedAt)
            .assignments(assignments)
            .stoppingReplicas(stoppingReplicas)
            .provisional(provisional)
            .earlierPreemptions(earlierPreemptions);
    ifGiven(checkpointedAt, work::checkpointedAt);
    ifGiven(stoppingSince, work::stoppingSince);
    return work.build();
  }
}
