package io.gpusched.core.ledger;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Lists;
import io.gpusched.check.Checks;
import io.gpusched.request.Request;
import io.gpusched.state.Age;
import io.gpusched.state.Part;
import io.gpusched.state.Reserved;
import io.gpusched.state.Running;
import io.gpusched.state.Times;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.ReplicaGroup;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Turns a ledger's allocations and reservations into their saved form, and back. */
public final class SavedHoldings {
  private final Ledger ledger;

  public SavedHoldings(Ledger ledger) {
    this.ledger = ledger;
  }

  public static Running save(AllocationState base) {
    Workload workload = base.workload();
    int step = AllocationState.stepOf(workload, base.bookings().get(0).replica());
    Map<Integer, String> models = new TreeMap<>();
    for (int group = 0;
        !base.formerModels.isEmpty() && group < workload.replicaGroups().size();
        group++) {
      String model = base.formerModels.get(workload.replicaGroups().get(group).request());
      if (model != null) {
        models.put(group, model);
      }
    }
    Map<Integer, List<List<String>>> guessed = new TreeMap<>();
    for (Booking booking : base.allBookings()) {
      if (booking.isGuessed() && !booking.isUnplaced()) {
        guessed.put(booking.replica(), booking.copyFor(base.demand()).assignment().gpuIdsByClaim());
      }
    }
    return new Running(
        base.whole(),
        base.demand().seniority().save(),
        base.demand().insistedLevel() != null,
        base.meteredUntil,
        base.isWindingDown,
        step < 0 ? null : step,
        models,
        guessed,
        base.withExtensions().stream()
            .filter(part -> part.hasStalledAReservation || part.shieldedUntil.isAfter(Instant.MIN))
            .map(
                part ->
                    new Running.Marks(
                        nameOf(part), Times.saved(part.shieldedUntil), part.hasStalledAReservation))
            .toList());
  }

  public void load(Running saved) {
    Allocation allocation = saved.allocation();
    if (ledger.allocations().get(allocation.id()) != null) {
      throw Checks.listedTwice("allocation", allocation.id());
    }
    AllocationState base =
        ledger.restore(allocation, ledger.nextSerial(), saved.standIn(), saved.guessedDevices());
    resume(base.demand(), saved.age(), saved.insistsOnPreference());
    base.meteredUntil = saved.meteredUntil();
    base.isWindingDown = saved.windingDown();
    List<ReplicaGroup> groups = base.workload().replicaGroups();
    Map<Request, String> models = new HashMap<>();
    saved
        .formerModels()
        .forEach(
            (group, model) ->
                models.put(
                    groups.get(Checks.range("group", group, 0, groups.size() - 1)).request(),
                    model));
    base.formerModels = models;
    for (Running.Marks marks : saved.marks()) {
      AllocationState part = find(marks.part());
      part.shieldedUntil = Times.loaded(marks.shieldedUntil());
      part.hasStalledAReservation = marks.stalledAReservation();
    }
  }

  /** Gives a new demand what its workload had. */
  public static Demand resume(Demand demand, Age age, boolean insistsOnPreference) {
    demand.setSeniority(Seniority.load(age));
    demand.insistOn(
        insistsOnPreference ? demand.workload().constraints().preferLabel().orElse(null) : null);
    return demand;
  }

  /** Saves a reservation whose owner waits, or runs, or else is away. */
  public Reserved save(ReservationState room, boolean ownerWaits) {
    Demand owner = room.demand();
    AllocationState running = ledger.allocations().attemptWith(owner);
    return new Reserved(
        room.workload().id(),
        running == null ? null : running.value().id().toString(),
        ownerWaits || running != null
            ? null
            : new Reserved.Away(
                room.workload(), owner.seniority().save(), owner.insistedLevel() != null),
        Booking.assignments(room.bookings()),
        namesOf(room.awaited),
        namesOf(room.provisional),
        room.isByWaiting(),
        room.isLendable(),
        room.isByWaiting() && room.gathers(),
        room.stalled,
        room.lastProgress);
  }

  public void load(Reserved saved, Demand owner) {
    if (ledger.reservationOf(saved.workload()) != null) {
      throw Checks.listedTwice("reservation for", saved.workload());
    }
    checkArgument(owner.workload().id().equals(saved.workload()), "its owner has another id");
    checkArgument(
        saved.waitsFor().containsAll(saved.provisional()),
        "it has provisional work that it does not wait for");
    Reservation checked =
        Reservation.builder(owner.workload()).assignments(saved.assignments()).build();
    ReservationState room =
        new ReservationState(
            ledger.described(owner, checked.assignments()),
            ledger.nextSerial(),
            saved.byWaiting()
                ? new ReservationState.Waiting(saved.lendable(), saved.gathers())
                : null,
            saved.lastProgress());
    room.awaited.addAll(findAll(saved.waitsFor()));
    room.provisional.addAll(findAll(saved.provisional()));
    room.stalled = saved.stalled();
    ledger.add(room);
  }

  public static List<Part> namesOf(Collection<AllocationState> parts) {
    return parts.stream()
        .filter(part -> !part.isReleased())
        .sorted(Holding.OLDEST_FIRST)
        .map(SavedHoldings::nameOf)
        .toList();
  }

  private static Part nameOf(AllocationState part) {
    return new Part(part.value().id().toString(), part.isExtension() ? part.firstReplica : null);
  }

  public Set<AllocationState> findAll(List<Part> names) {
    return ImmutableSet.copyOf(Lists.transform(names, this::find));
  }

  private AllocationState find(Part name) {
    AllocationState base = find(name.allocation());
    AllocationState part = name.step() == null ? base : base.extensions.get(name.step());
    if (part == null) {
      throw new IllegalArgumentException(
          "allocation " + name.allocation() + " has no step at replica " + name.step());
    }
    return part;
  }

  public AllocationState find(String id) {
    AllocationState base = ledger.allocations().get(AllocationId.of(id));
    if (base == null) {
      throw new IllegalArgumentException("allocation " + id + " is not among those that run");
    }
    return base;
  }
}
