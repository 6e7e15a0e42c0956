package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.ifGiven;

import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The JSON form of a {@link Reservation}. */
record ReservationForm(
    Workload workload,
    List<Assignment> assignments,
    List<String> waitsFor,
    List<String> provisional,
    boolean byWaiting,
    @Nullable Instant dueAt) {
  static ReservationForm of(Reservation room) {
    return new ReservationForm(
        room.workload(),
        room.assignments(),
        room.waitsFor().stream().map(AllocationId::toString).toList(),
        room.provisional().stream().map(AllocationId::toString).toList(),
        room.isByWaiting(),
        room.dueAt().orElse(null));
  }

  Reservation value() {
    Reservation.Builder room =
        Reservation.builder(workload)
            .assignments(assignments)
            .waitsFor(waitsFor.stream().map(AllocationId::of).toList())
            .provisional(provisional.stream().map(AllocationId::of).toList())
            .byWaiting(byWaiting);
    ifGiven(dueAt, room::dueAt);
    return room.build();
  }
}
