package io.gpusched.placement;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class SnapshotEditsTest {
  private static final Workload JOB = Workload.of("job", Request.gpus(1));
  private static final Allocation RUNNING = Allocation.of(JOB, "a", Instant.EPOCH);
  private static final Reservation RESERVED =
      Reservation.builder(Workload.of("owner", Request.gpus(1)))
          .assignments(List.of(Assignment.of(0, "a")))
          .waitsFor(List.of(RUNNING.id()))
          .build();
  private static final ClusterSnapshot FIRST =
      ClusterSnapshot.builder(Instant.EPOCH)
          .node(node("a", 1))
          .node(node("b", 1))
          .allocation(RUNNING)
          .reservation(RESERVED)
          .build();

  private static Node node(String name, int gpus) {
    return Node.builder(name).gpus(gpus).build();
  }

  @Test
  void aChangedNodeKeepsItsPlaceAndANewOneComesLast() {
    assertThat(FIRST.withNode(node("c", 1)).withNode(node("a", 2)).nodes())
        .containsExactly(node("a", 2), node("b", 1), node("c", 1));
    assertThat(FIRST.withoutNode("a").withNode(node("a", 1)).nodes())
        .containsExactly(node("b", 1), node("a", 1));
  }

  @Test
  void workOnARemovedNodeStaysListed() {
    assertThat(FIRST.withoutNode("a").allocations()).containsExactly(RUNNING);
  }

  @Test
  void anAllocationReplacesTheOneWithItsIdAndEndsItsWorkloadsReservation() {
    Allocation stopping = RUNNING.toBuilder().stoppingSince(Instant.EPOCH).build();
    Allocation owner = Allocation.of(RESERVED.workload(), "b", Instant.EPOCH);
    assertThat(FIRST.withAllocation(stopping).reservations()).containsExactly(RESERVED);
    ClusterSnapshot next = FIRST.withAllocation(owner).withAllocation(stopping);
    assertThat(next.allocations()).containsExactly(stopping, owner);
    assertThat(next.reservations()).isEmpty();
  }

  @Test
  void removingWhatIsNotThereChangesNothing() {
    assertThat(FIRST.withoutNode("x").withoutReservation("x").without(AllocationId.of("x")))
        .isEqualTo(FIRST);
  }

  @Test
  void anEditedSnapshotEqualsOneBuiltAlikeAndLeavesTheFirstAsItWas() {
    Instant later = Instant.ofEpochSecond(5);
    ClusterSnapshot edited =
        FIRST.without(RUNNING.id()).withoutReservation("owner").withoutNode("a").at(later);
    ClusterSnapshot built = ClusterSnapshot.builder(later).node(node("b", 1)).build();
    assertThat(edited).isEqualTo(built).hasSameHashCodeAs(built);
    assertThat(FIRST.nodes()).hasSize(2);
    assertThat(FIRST.allocations()).containsExactly(RUNNING);
  }
}
