package io.gpusched.state;

import io.gpusched.check.Checks;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How one wait has gone so far.
 *
 * @param notBefore when its back-off after a failed launch ends
 * @param stalledOn the work that its reservations waited for in vain
 * @param stuck whether it found no room that does not depend on that work
 * @param relieved whether some of that work has ended since the last round
 * @param heir whether it is in line to inherit a reservation that was made for a share
 */
public record Wait(
    Instant since,
    boolean held,
    boolean preemptedBefore,
    boolean preemptionForbidden,
    boolean preferenceWaived,
    boolean insistsOnPreference,
    @Nullable Instant notBefore,
    int stalls,
    List<Part> stalledOn,
    boolean stuck,
    boolean relieved,
    boolean reservedForShare,
    boolean heir,
    boolean backsOff,
    boolean hookFailed) {
  public Wait {
    Checks.range("stalls", stalls, 0, Integer.MAX_VALUE);
  }
}
