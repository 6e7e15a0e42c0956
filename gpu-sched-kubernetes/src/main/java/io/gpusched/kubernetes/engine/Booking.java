package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A workload that the scheduler knows, and the pod behind each of its replicas. */
final class Booking {
  final Job job;
  final Workload workload;
  final List<Member> replicas;

  /** Null while it waits. */
  @Nullable AllocationId allocation;

  boolean stopping;

  /** The room that is kept for it while it waits. */
  @Nullable Reservation reservation;

  Booking(Job job, Workload workload, List<Member> replicas) {
    this.job = job;
    this.workload = workload;
    this.replicas = replicas;
  }

  /** Returns the pods that still hold room in it. */
  List<Member> holders() {
    return replicas.stream().filter(this::holds).toList();
  }

  boolean holds(Member member) {
    return equals(member.booking);
  }

  /** Returns the node that is kept for each pod. */
  Map<PodKey, String> nominations() {
    Map<PodKey, String> nodes = new LinkedHashMap<>();
    if (reservation != null) {
      reservation
          .assignments()
          .forEach(seat -> nodes.put(replicas.get(seat.replica()).view.key(), seat.node()));
    }
    return nodes;
  }
}
