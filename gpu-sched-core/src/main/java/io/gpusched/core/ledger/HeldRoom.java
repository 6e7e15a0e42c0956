package io.gpusched.core.ledger;

import java.util.Collection;
import java.util.Map;

/**
 * Works out how much free room must be kept for reservations, on a node or under a queue's maximum.
 *
 * <p>A reservation gets part of its room from the work that it waits for, which is still counted as
 * busy. Only the rest is held. So room is never counted twice, and as each awaited allocation
 * leaves, what it frees passes straight into the hold.
 */
final class HeldRoom {
  private HeldRoom() {}

  /**
   * Returns the total to hold.
   *
   * @param loads what each reservation, and each allocation that one waits for, takes here. The
   *     oldest comes first, and the vectors are used up
   */
  static long[] of(Map<Holding, long[]> loads, int length) {
    long[] held = new long[length];
    loads.forEach(
        (holding, need) -> {
          if (holding instanceof Reserve reserve) {
            // Draw last on work that other reservations count on too.
            drawOn(reserve, need, loads, false);
            drawOn(reserve, need, loads, true);
            for (int i = 0; i < length; i++) {
              held[i] += need[i];
            }
          }
        });
    return held;
  }

  private static void drawOn(
      Reserve reserve, long[] need, Map<Holding, long[]> loads, boolean shared) {
    Collection<? extends Holding> fewer =
        reserve.awaited.size() < loads.size() ? reserve.awaited : loads.keySet();
    for (Holding holding : fewer) {
      if (holding instanceof Grant grant
          && (grant.waiters().size() > 1) == shared
          && reserve.awaited.contains(grant)) {
        long[] supply = loads.get(grant);
        for (int i = 0; supply != null && i < need.length; i++) {
          long drawn = Math.min(need[i], supply[i]);
          need[i] -= drawn;
          supply[i] -= drawn;
        }
      }
    }
  }
}
