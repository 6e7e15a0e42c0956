package io.gpusched.workload;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.gpusched.request.Request;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AllocationTest {
  private static final Instant START = Instant.EPOCH;
  private static final Instant LATER = START.plusSeconds(5);

  private final AllocationId id = AllocationId.of("a1");
  private final Workload pair = Workload.builder("pair").replicas(2, Request.gpus(2)).build();
  private final Assignment first = Assignment.of(0, "n1", List.of("GPU-a", "GPU-b"));
  private final Assignment second = Assignment.of(1, "n2");

  private Allocation.Builder running() {
    return Allocation.builder(id, pair, START).assignment(first);
  }

  private Reservation.Builder reserved() {
    return Reservation.builder(pair).assignments(List.of(second, first));
  }

  @Test
  void theEnvironmentListsEachDeviceOnceById() {
    Assignment twoClaims =
        Assignment.builder(0, "n1").claim(List.of("b", "a")).claim(List.of("a")).build();
    assertThat(twoClaims.gpuIdsByClaim()).containsExactly(List.of("b", "a"), List.of("a"));
    assertThat(twoClaims.environment()).containsExactly(entry("CUDA_VISIBLE_DEVICES", "b,a"));
  }

  @Test
  void aReplicaWithNoDevicesSeesNone() {
    assertThat(Assignment.of(1, "n2", List.of())).isEqualTo(second);
    assertThat(second.environment()).containsExactly(entry("CUDA_VISIBLE_DEVICES", ""));
    assertThat(second).returns(1, Assignment::replica).returns("n2", Assignment::node);
  }

  @Test
  void indexesAreForDisplayOnly() {
    Assignment indexed = first.toBuilder().gpuIndexes(List.of(2, 10)).build();
    assertThat(indexed).isEqualTo(first);
    assertThat(indexed.toBuilder().build().gpuIndexes()).containsExactly(2, 10);
  }

  @Test
  void assignmentsAreOrderedByReplica() {
    Allocation allocation = running().assignments(List.of(second, first)).build();
    assertThat(allocation.assignments()).containsExactly(first, second);
    assertThat(allocation).hasToString("Allocation[a1 on [n1[GPU-a, GPU-b], n2]]");
  }

  @Test
  void aHostThatTracksOnlyNodesPutsEveryReplicaOnOne() {
    assertThat(Allocation.of(pair, "n2", START))
        .returns(AllocationId.of("pair"), Allocation::id)
        .returns(START, Allocation::startedAt)
        .returns(List.of(Assignment.of(0, "n2"), second), Allocation::assignments);
  }

  @Test
  void aStopCanBeRecordedAndTakenBack() {
    Allocation stopping = running().checkpointedAt(START).stoppingSince(LATER).build();
    assertThat(stopping)
        .returns(id, Allocation::id)
        .returns(pair, Allocation::workload)
        .returns(START, Allocation::startedAt)
        .returns(Optional.of(START), Allocation::checkpointedAt)
        .returns(Optional.of(LATER), Allocation::stoppingSince)
        .returns(true, Allocation::isStopping);
    assertThat(stopping.toBuilder().running().build().isStopping()).isFalse();
  }

  @Test
  void assignmentsMustSuitTheWorkload() {
    assertRefused(running().assignments(List.of())::build, "no replica of workload pair");
    assertRefused(
        running().assignment(first)::build, "replica 0 of workload pair is assigned twice");
    assertRefused(
        running().assignment(Assignment.of(2, "n1"))::build, "replica 2", "does not exist");
    assertRefused(
        running().assignment(Assignment.of(1, "n1", List.of("0")))::build,
        "replica 1 of workload pair claims [2 x whole] but is given the devices [[0]]");
    Assignment extraClaim =
        Assignment.builder(1, "n1").claim(List.of("0", "1")).claim(List.of("2")).build();
    assertRefused(running().assignment(extraClaim)::build, "replica 1", "is given the devices");
  }

  @Test
  void aReservationHoldsRoomForAllReplicasOrForThoseToBeReplaced() {
    assertThat(reserved().waitsFor(List.of(id)).byWaiting(true).dueAt(LATER).build())
        .returns(pair, Reservation::workload)
        .returns(List.of(first, second), Reservation::assignments)
        .returns(List.of(id), Reservation::waitsFor)
        .returns(true, Reservation::isByWaiting)
        .returns(Optional.of(LATER), Reservation::dueAt)
        .hasToString("Reservation[pair on [n1[GPU-a, GPU-b], n2] after [a1]]");
    assertThat(reserved().build().isByWaiting()).isFalse();
    assertThat(reserved().assignments(List.of(first)).build().assignments()).containsExactly(first);
    assertRefused(reserved().assignments(List.of())::build, "pair");
  }

  @Test
  void badArgumentsNameTheFieldAndTheValue() {
    assertRefused(() -> AllocationId.of(" "), "allocation id");
    assertRefused(() -> Assignment.of(-1, "n1"), "replica", "-1");
    assertRefused(() -> Assignment.of(Workload.MAX_REPLICAS, "n1"), "replica", "100000");
    assertRefused(() -> Assignment.of(0, ""), "node name");
    assertRefused(() -> Assignment.of(0, "n1", List.of("a", "a")), "distinct", "[a, a]");
    assertRefused(() -> Allocation.builder(id, pair, Instant.MIN), "startedAt");
    assertRefused(() -> running().checkpointedAt(Instant.MAX), "checkpointedAt");
    assertRefused(() -> running().stoppingSince(Instant.MAX), "stoppingSince");
    assertRefused(() -> reserved().dueAt(Instant.MAX), "dueAt");
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    Workload urgent = pair.toBuilder().priority(1).build();
    assertDistinctValues(
        value -> AllocationId.of(value.toString()), List.of(id, AllocationId.of("b")));
    assertDistinctValues(
        value -> value.toBuilder().build(),
        List.of(first, second, Assignment.of(0, "n1"), Assignment.of(0, "n2")));
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                running(),
                running().assignment(second),
                running().checkpointedAt(LATER),
                running().stoppingSince(LATER),
                Allocation.builder(AllocationId.of("a2"), pair, START).assignment(first),
                Allocation.builder(id, urgent, START).assignment(first),
                Allocation.builder(id, pair, LATER).assignment(first))
            .map(Allocation.Builder::build)
            .toList());
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                reserved(),
                reserved().waitsFor(List.of(id)),
                reserved().byWaiting(true),
                reserved().dueAt(LATER),
                reserved().assignments(List.of(Assignment.of(0, "n3"), second)),
                Reservation.builder(urgent).assignments(List.of(first, second)))
            .map(Reservation.Builder::build)
            .toList());
  }
}
