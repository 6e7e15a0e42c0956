package io.gpusched.core.ledger;

/** A count of steps that a search may still take. It makes hard searches end, always alike. */
public final class Budget {
  private long left;

  public Budget(long steps) {
    left = steps;
  }

  /** Takes steps, and returns whether there were enough. */
  public boolean spend(long steps) {
    left -= steps;
    return left >= 0;
  }

  public boolean isOverdrawn() {
    return left < 0;
  }
}
