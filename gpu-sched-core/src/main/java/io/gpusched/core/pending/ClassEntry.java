package io.gpusched.core.pending;

import io.gpusched.core.ledger.Room;
import io.gpusched.core.preemption.Need;
import java.util.Comparator;

/**
 * An equivalence class as the index holds it, or the summary of several.
 *
 * @param first the waiter that is first in line, and {@code of} its class
 * @param need what no waiter among them needs less than
 */
record ClassEntry(Waiter first, EquivalenceClass of, Need need) {
  /** Puts similar needs side by side, so that a summary says much about all under it. */
  static final Comparator<ClassEntry> BY_NEED =
      (one, other) -> {
        int order = Integer.compare(one.need.replicas(), other.need.replicas());
        order = order != 0 ? order : Room.compare(one.need.replica(), other.need.replica());
        return order != 0 ? order : Long.compare(one.of.serial, other.of.serial);
      };

  @SuppressWarnings("ReferenceEquality") // Merging returns one of the two needs if it can.
  ClassEntry merge(ClassEntry other) {
    ClassEntry earlier = Waiter.IN_LINE.compare(first, other.first) <= 0 ? this : other;
    Need least = need.merge(other.need);
    return least == earlier.need ? earlier : new ClassEntry(earlier.first, earlier.of, least);
  }
}
