package io.gpusched.core.ledger;

import com.google.common.math.LongMath;

/** One resource of one {@link Scope}, with the guarantee and the max that bound its use. */
public record Account(Scope scope, int resource) {
  /** Returns the usage that guarantees are weighed against. */
  public long settled() {
    return scope.settled().get(resource);
  }

  /** Returns by how much a new charge would pass the max, or 0. */
  public long excess(long[] charge) {
    long amount = Tally.get(charge, resource);
    return amount == 0 ? 0 : Math.max(0, LongMath.saturatedSubtract(amount, headroom()));
  }

  long headroom() {
    return scope.headroom(resource);
  }
}
