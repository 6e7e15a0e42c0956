package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ranking.FixedOrder;
import io.gpusched.core.ranking.Ranking;

/** Makes the ranking of the default policy. */
public final class LeastFragmentation {
  private LeastFragmentation() {}

  public static Ranking ranking(Ledger ledger) {
    return FixedOrder.packed(ledger);
  }
}
