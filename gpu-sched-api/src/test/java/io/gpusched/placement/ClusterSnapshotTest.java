package io.gpusched.placement;

import static io.gpusched.ValueAssertions.assertDistinctValues;
import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ClusterSnapshotTest {
  private static final Instant NOW = Instant.EPOCH.plusSeconds(60);

  private final Node node = Node.builder("n1").gpus(2).build();
  private final Allocation victim = running("victim");
  private final Allocation bystander = running("bystander");
  private final ClusterSnapshot full =
      empty().node(node).allocation(victim).allocation(bystander).build();

  /** A plan as the planner would give it, with the given outcome. */
  private record GivenPlan(
      Workload workload,
      Optional<Allocation> allocation,
      Optional<Reservation> reservation,
      List<Allocation> victims,
      List<Reservation> displaced)
      implements Plan {
    @Override
    public boolean isFeasible() {
      return allocation.isPresent() || reservation.isPresent();
    }

    @Override
    public List<Assignment> assignments() {
      return List.of();
    }

    @Override
    public Optional<Explanation> whyNot() {
      return Optional.empty();
    }
  }

  private static ClusterSnapshot.Builder empty() {
    return ClusterSnapshot.builder(NOW);
  }

  private static Workload job(String id) {
    return Workload.of(id, Request.gpus(1));
  }

  private static Allocation running(String id) {
    return Allocation.builder(AllocationId.of(id), job(id), Instant.EPOCH)
        .assignment(Assignment.of(0, "n1"))
        .build();
  }

  private static Reservation reserved(String id, Allocation... waitsFor) {
    return Reservation.builder(job(id))
        .assignments(List.of(Assignment.of(0, "n1")))
        .waitsFor(Stream.of(waitsFor).map(Allocation::id).toList())
        .build();
  }

  @Test
  void aPreemptionStopsItsVictimsAndTakesThePlaceOfWhatItDisplaces() {
    Reservation displaced = reserved("low");
    Reservation kept = reserved("other");
    Reservation made = reserved("asker", victim);
    ClusterSnapshot before = full.toBuilder().reservations(List.of(displaced, kept)).build();

    ClusterSnapshot after =
        before.with(
            new GivenPlan(
                job("asker"),
                Optional.empty(),
                Optional.of(made),
                List.of(victim),
                List.of(displaced)));

    assertThat(after.allocations())
        .containsExactly(victim.toBuilder().stoppingSince(NOW).build(), bystander);
    assertThat(after.reservations()).containsExactly(kept, made);
    assertThat(before.allocations()).containsExactly(victim, bystander);
  }

  @Test
  void aStartReplacesItsOwnReservation() {
    Allocation start = running("asker");
    Plan plan =
        new GivenPlan(job("asker"), Optional.of(start), Optional.empty(), List.of(), List.of());
    assertThat(empty().reservation(reserved("asker")).build().with(plan))
        .isEqualTo(empty().allocation(start).build());
  }

  @Test
  void aPlanThatDoesNothingChangesNothing() {
    ClusterSnapshot before = empty().reservation(reserved("asker")).build();
    Plan none =
        new GivenPlan(job("asker"), Optional.empty(), Optional.empty(), List.of(), List.of());
    assertThat(before.with(none)).isEqualTo(before);
  }

  @Test
  void aReleasedAllocationIsNoLongerWaitedFor() {
    ClusterSnapshot before =
        full.toBuilder().reservation(reserved("asker", victim, bystander)).build();
    ClusterSnapshot after = before.without(victim.id());
    assertThat(after.allocations()).containsExactly(bystander);
    assertThat(after.reservations()).containsExactly(reserved("asker", bystander));
    assertThat(after.without(victim.id())).isEqualTo(after);
  }

  @Test
  void needsNoQueues() {
    assertThat(full)
        .returns(QueueTree.automatic(), ClusterSnapshot::queues)
        .returns(NOW, ClusterSnapshot::time)
        .returns(List.of(node), ClusterSnapshot::nodes)
        .hasToString(
            "ClusterSnapshot[1970-01-01T00:01:00Z, 1 nodes, 2 allocations, 0 reservations]");
  }

  @Test
  void nothingMayBeListedTwice() {
    assertRefused(full.toBuilder().node(node)::build, "node n1 is listed twice");
    assertRefused(full.toBuilder().allocation(victim)::build, "allocation victim is listed twice");
    assertRefused(
        empty().reservation(reserved("a")).reservation(reserved("a", victim))::build,
        "reservation for a is listed twice");
  }

  @Test
  void everyReasonHasItsOwnCodeInLowerCase() throws IllegalAccessException {
    for (var constant : Reason.class.getFields()) {
      assertThat(constant.get(null))
          .hasToString(constant.getName().toLowerCase(Locale.ROOT).replace('_', '-'));
    }
  }

  @Test
  void everyFieldCountsInEqualityAndSurvivesACopy() {
    assertDistinctValues(
        value -> value.toBuilder().build(),
        Stream.of(
                empty(),
                empty().time(Instant.EPOCH),
                empty().node(node),
                empty().queues(QueueTree.of(QueueSpec.of("a"))),
                empty().allocation(victim),
                empty().reservation(reserved("a")))
            .map(ClusterSnapshot.Builder::build)
            .toList());
  }
}
