package io.gpusched.cluster;

import io.gpusched.check.Checks;

/** How many processes a GPU's driver lets open it. */
public enum ComputeMode {
  /** Any number of processes. */
  DEFAULT("default"),
  /** One process at a time. */
  EXCLUSIVE_PROCESS("exclusive-process"),
  /** None. */
  PROHIBITED("prohibited");

  private final String text;

  ComputeMode(String text) {
    this.text = text;
  }

  /**
   * Returns the mode that {@link #toString()} spells as {@code text}, in any case, with {@code -},
   * {@code _} or a space between words.
   *
   * @throws IllegalArgumentException if there is none
   */
  public static ComputeMode parse(String text) {
    String spelling = text.strip().replace('_', '-').replace(' ', '-');
    for (ComputeMode mode : values()) {
      if (mode.text.equalsIgnoreCase(spelling)) {
        return mode;
      }
    }
    throw new IllegalArgumentException(
        "compute mode must be default, exclusive-process or prohibited, but is "
            + Checks.quote(text));
  }

  /** Returns {@code default}, {@code exclusive-process} or {@code prohibited}. */
  @Override
  public String toString() {
    return text;
  }
}
