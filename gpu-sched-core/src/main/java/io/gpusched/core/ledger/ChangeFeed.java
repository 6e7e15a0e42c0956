package io.gpusched.core.ledger;

import java.util.Arrays;

/** Collects the slots of the nodes that have changed, for an index that catches up when asked. */
public final class ChangeFeed {
  private boolean[] listed = new boolean[16];
  private int[] slots = new int[16];
  private int size;

  ChangeFeed() {}

  void add(int slot) {
    if (slot >= listed.length) {
      listed = Arrays.copyOf(listed, 2 * slot);
      slots = Arrays.copyOf(slots, 2 * slot);
    }
    if (!listed[slot]) {
      listed[slot] = true;
      slots[size++] = slot;
    }
  }

  /** Takes out a slot whose node was added, changed or removed, or returns -1 if there is none. */
  public int poll() {
    if (size == 0) {
      return -1;
    }
    int slot = slots[--size];
    listed[slot] = false;
    return slot;
  }
}
