package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A workload that the scheduler knows, and the member behind each of its replicas. */
final class Booking {
  final Job job;
  final Workload workload;
  final List<Member> replicas;

  /** The members that the scheduler has been asked to place, and has not yet. */
  final Set<Member> wanted = new HashSet<>();

  /** Null while it waits. */
  @Nullable AllocationId allocation;

  boolean stopping;

  /** The room that is kept for those that are wanted. */
  @Nullable Reservation reservation;

  Booking(Job job, Workload workload, List<Member> replicas) {
    this.job = job;
    this.workload = workload;
    this.replicas = replicas;
  }

  /** Returns the members that still hold room in it. */
  List<Member> holders() {
    return replicas.stream().filter(this::holds).toList();
  }

  boolean holds(Member member) {
    return equals(member.booking);
  }

  /** Returns whether it holds these members, and would place just these others, as they are now. */
  boolean isFor(List<Member> live, List<Member> joining) {
    return live.stream().allMatch(this::holds)
        && wanted.equals(Set.copyOf(joining))
        && IntStream.range(0, replicas.size())
            .allMatch(
                replica -> {
                  Member member = replicas.get(replica);
                  // An elastic workload would grow into the place of a member that has left.
                  return wanted.contains(member)
                      ? workload.replicas().get(replica).equals(member.needs.request())
                          && workload.constraints().nodeFilter().stream()
                              .allMatch(member.needs.rules()::equals)
                      : holds(member) || workload.needs(replica);
                });
  }

  List<Member> membersOf(List<Assignment> assignments) {
    return assignments.stream().map(assignment -> replicas.get(assignment.replica())).toList();
  }

  /** Returns whether room is being cleared for it. */
  boolean hasPreempted() {
    return reservation != null && !reservation.isByWaiting();
  }

  /**
   * Returns the node that is being cleared for each pod. One that only waits for room is not
   * nominated, since the Cluster Autoscaler would then add no node for it.
   */
  Map<PodKey, String> nominations() {
    Map<PodKey, String> nodes = new LinkedHashMap<>();
    for (Assignment seat :
        hasPreempted() ? requireNonNull(reservation).assignments() : List.<Assignment>of()) {
      Member member = replicas.get(seat.replica());
      if (member.isPod()) {
        nodes.put(member.view.key(), seat.node());
      }
    }
    return nodes;
  }
}
