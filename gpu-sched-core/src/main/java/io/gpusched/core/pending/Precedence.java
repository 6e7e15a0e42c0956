package io.gpusched.core.pending;

import io.gpusched.core.ledger.Scope;
import io.gpusched.core.ledger.UserState;
import java.util.Locale;

/**
 * A queue or user that is served before a waiter's own.
 *
 * @param byGuarantee whether it has less of its guarantee. Otherwise it has the smaller share
 */
public record Precedence(
    Scope first, double firstShare, Scope own, double ownShare, boolean byGuarantee) {
  /** Returns it as a sentence of an explanation. */
  public String describe() {
    if (byGuarantee) {
      return "Freed room goes first to %s, which has less of its guarantee than %s."
          .formatted(name(first), name(own));
    }
    return String.format(
        Locale.ROOT,
        "By fair share, freed room goes first to %s: its recent usage%s is %.3g%% of the cluster, against %.3g%% for %s.",
        name(first),
        first instanceof UserState ? "" : " over its weight",
        100 * firstShare,
        100 * ownShare,
        name(own));
  }

  private static String name(Scope scope) {
    if (scope instanceof UserState user) {
      return user.name().isEmpty() ? "the work that names no user" : "user " + user.name();
    }
    return "queue " + scope.queue().path();
  }
}
