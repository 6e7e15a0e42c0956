package io.gpusched.core.planning;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Reserve;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.Strategy;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.request.Request;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Reservation;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;

/**
 * A ledger that holds one snapshot. It can move on to a snapshot that plans have led to, without
 * reading the rest again, and then answers exactly as one loaded afresh would. Not thread-safe.
 */
final class LoadedSnapshot {
  private final Ledger ledger = new Ledger();
  private final Planner planner;
  private final Explainer explainer;
  private ClusterSnapshot snapshot;
  private Instant latestStart = Instant.MIN;

  LoadedSnapshot(ClusterSnapshot snapshot, Settings settings) {
    this.snapshot = snapshot;
    ledger.setQueues(snapshot.queues());
    snapshot.nodes().forEach(ledger::putNode);
    planner = new Planner(ledger, settings, false);
    explainer = new Explainer(planner, new EmptyCluster(planner));
    book(snapshot.allocations());
    reserveFrom(0);
  }

  Planner planner() {
    return planner;
  }

  Explainer explainer() {
    return explainer;
  }

  /**
   * Takes in a snapshot that differs from the present one at most in its time, its reservations,
   * work that has been told to stop, and newer work at the end of its list.
   *
   * @return false, changing nothing, if it differs by more
   */
  boolean advanceTo(ClusterSnapshot next) {
    List<Allocation> before = snapshot.allocations();
    List<Allocation> after = next.allocations();
    if (after.size() < before.size()
        || !next.queues().equals(snapshot.queues())
        || !next.nodes().equals(snapshot.nodes())) {
      return false;
    }
    List<Allocation> stopped = new ArrayList<>();
    for (int i = 0; i < before.size(); i++) {
      if (!after.get(i).equals(before.get(i))) {
        if (!after.get(i).toBuilder().running().build().equals(before.get(i))) {
          return false;
        }
        stopped.add(after.get(i));
      }
    }
    List<Allocation> added = after.subList(before.size(), after.size());
    if (added.stream().anyMatch(allocation -> allocation.startedAt().isBefore(latestStart))) {
      return false;
    }
    int kept = added.isEmpty() ? reservationsKeptIn(next) : 0;
    List<Reserve> dropped = ledger.reserves().stream().skip(kept).toList();
    dropped.forEach(ledger::unreserve);
    ledger.guessDevices(dropped);
    stopped.forEach(victim -> ledger.update(requireNonNull(ledger.grant(victim.id())), victim));
    snapshot = next;
    book(added);
    reserveFrom(kept);
    return true;
  }

  /**
   * Returns how many reservations, from the oldest, can stay as they are. None can if the devices
   * of one have to be chosen, since that choice rests on all the others.
   */
  private int reservationsKeptIn(ClusterSnapshot next) {
    List<Reservation> before = snapshot.reservations();
    List<Reservation> after = next.reservations();
    int kept = 0;
    while (kept < Math.min(before.size(), after.size())
        && before.get(kept).equals(after.get(kept))) {
      kept++;
    }
    return after.stream().anyMatch(LoadedSnapshot::lacksDevices) ? 0 : kept;
  }

  private static boolean lacksDevices(Reservation reservation) {
    List<Request> replicas = reservation.workload().replicas();
    return reservation.assignments().stream()
        .anyMatch(
            place -> place.gpuIdsByClaim().size() < replicas.get(place.replica()).claims().size());
  }

  private void reserveFrom(int first) {
    ledger.guessDevices(snapshot.reservations().stream().skip(first).map(this::reserve).toList());
  }

  private void book(List<Allocation> allocations) {
    List<Allocation> oldestFirst = new ArrayList<>(allocations);
    oldestFirst.sort(Comparator.comparing(Allocation::startedAt));
    List<Grant> grants = new ArrayList<>();
    for (Allocation allocation : oldestFirst) {
      Grant grant = ledger.restore(allocation);
      planner.placer().strategies().observe(grant.demand());
      grants.add(grant);
      latestStart = allocation.startedAt();
    }
    ledger.guessDevices(grants);
  }

  private Reserve reserve(Reservation reservation) {
    List<Grant> awaited =
        reservation.waitsFor().stream()
            .distinct()
            .map(ledger::grant)
            .filter(Objects::nonNull)
            .toList();
    List<Booking> bookings =
        ledger.described(ledger.demand(reservation.workload()), reservation.assignments());
    return ledger.reserve(
        lacksDevices(reservation) ? withDevices(bookings, awaited) : bookings,
        awaited,
        reservation.isByWaiting(),
        snapshot.time());
  }

  /** Gives devices to the replicas of a reservation that names none, from the room it waits for. */
  private List<Booking> withDevices(List<Booking> bookings, List<Grant> awaited) {
    Transaction transaction = ledger.transaction();
    Strategy roomiest = planner.placer().strategies().roomiest();
    try (Transaction.Trial trial = transaction.begin()) {
      awaited.forEach(transaction::lift);
      List<Booking> complete = new ArrayList<>();
      for (Booking booking : bookings) {
        Booking whole =
            booking.isUnplaced() && Fit.hasDevices(booking.node(), booking.shape())
                ? roomiest.booking(booking.node(), booking.demand(), booking.replica())
                : booking;
        transaction.book(whole);
        complete.add(whole);
      }
      return complete;
    }
  }
}
