package io.gpusched.workload;

import org.jspecify.annotations.Nullable;

/**
 * Names one start of a workload, so that a late or repeated call about it cannot touch the next
 * start. Store it as {@link #toString()} and read it back with {@link #of}. Immutable.
 */
public final class AllocationId {
  private final String text;

  private AllocationId(String text) {
    this.text = text;
  }

  /** Returns the id with this text, which may be anything but blank. */
  public static AllocationId of(String text) {
    if (text.isBlank()) {
      throw new IllegalArgumentException("allocation id must not be blank");
    }
    return new AllocationId(text);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof AllocationId that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  /** Returns the text. Its form is not fixed: do not take it apart. */
  @Override
  public String toString() {
    return text;
  }
}
