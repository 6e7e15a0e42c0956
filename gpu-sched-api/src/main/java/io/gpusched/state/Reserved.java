package io.gpusched.state;

import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A reservation. Its owner waits, unless {@code allocation} or {@code away} says otherwise.
 *
 * @param allocation the id of its owner, if that runs and is to be repaired or moved
 * @param lendable whether its owner may preempt provisional work
 * @param gathers whether it keeps its room from all other work
 */
public record Reserved(
    String workload,
    @Nullable String allocation,
    @Nullable Away away,
    List<Assignment> assignments,
    List<Part> waitsFor,
    List<Part> provisional,
    boolean byWaiting,
    boolean lendable,
    boolean gathers,
    boolean stalled,
    Instant lastProgress) {
  /** A moved workload that has been released, and has yet to be submitted again. */
  public record Away(Workload workload, Age age, boolean insistsOnPreference) {}
}
