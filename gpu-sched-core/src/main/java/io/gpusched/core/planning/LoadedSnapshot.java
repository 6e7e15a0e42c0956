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
    snapshot.reservations().forEach(this::reserve);
    ledger.guessDevices(ledger.reserves());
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
    if (!stopped.isEmpty()
        || !added.isEmpty()
        || !next.reservations().equals(snapshot.reservations())) {
      apply(stopped, added, next.reservations());
    }
    snapshot = next;
    return true;
  }

  /** Reservations go on last and sway the guesses, so all are taken off and made again. */
  private void apply(
      List<Allocation> stopped, List<Allocation> added, List<Reservation> reservations) {
    List<Reserve> old = List.copyOf(ledger.reserves());
    old.forEach(ledger::unreserve);
    ledger.guessDevices(old);
    stopped.forEach(
        allocation -> ledger.update(requireNonNull(ledger.grant(allocation.id())), allocation));
    book(added);
    reservations.forEach(this::reserve);
    ledger.guessDevices(ledger.reserves());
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

  private void reserve(Reservation reservation) {
    List<Grant> awaited =
        reservation.waitsFor().stream()
            .distinct()
            .map(ledger::grant)
            .filter(Objects::nonNull)
            .toList();
    List<Booking> bookings =
        ledger.described(ledger.demand(reservation.workload()), reservation.assignments());
    ledger.reserve(
        bookings.stream().anyMatch(Booking::isUnplaced) ? withDevices(bookings, awaited) : bookings,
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
