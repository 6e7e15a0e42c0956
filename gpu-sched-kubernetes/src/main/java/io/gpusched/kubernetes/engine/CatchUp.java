package io.gpusched.kubernetes.engine;

import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Makes sure that a new leader's watch of pods has shown all that the last leader did. It writes to
 * a pending pod and waits for the write to show, since a watch gives changes in order.
 */
final class CatchUp {
  private static final Duration RETRY = Duration.ofMillis(200);

  private final Roster roster;
  private final Outside outside;
  private @Nullable Member pod;
  private String version = "";
  private boolean written;
  private boolean done;
  private int failures;
  private Instant nextTry = Instant.EPOCH;

  CatchUp(Roster roster, Outside outside) {
    this.roster = roster;
    this.outside = outside;
  }

  /** Takes the next step, and returns whether the watch has caught up. */
  boolean advance(Instant now) {
    done |= pod != null && written && (pod.gone || !pod.view.resourceVersion().equals(version));
    if (!done && pod == null && !now.isBefore(nextTry)) {
      nextTry = now.plus(RETRY);
      List<Member> pending = roster.pods().stream().filter(Member::isPending).toList();
      if (!pending.isEmpty()) {
        write(pending.get(failures % pending.size()));
      }
    }
    return done;
  }

  boolean isUnderWay() {
    return pod != null;
  }

  /** The write applies only to the version that was seen, so the next version to show is ours. */
  private void write(Member chosen) {
    pod = chosen;
    version = chosen.view.resourceVersion();
    outside
        .statuses()
        .touch(
            chosen.view,
            taken ->
                outside
                    .inbox()
                    .execute(
                        () -> {
                          written = taken;
                          pod = taken ? chosen : null;
                          failures += taken ? 0 : 1;
                        }));
  }
}
