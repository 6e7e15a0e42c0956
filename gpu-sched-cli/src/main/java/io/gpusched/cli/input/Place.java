package io.gpusched.cli.input;

import java.util.function.Supplier;

/** Where something stands in a file. Lines and columns count from 1. The label may be empty. */
record Place(String file, long line, int column, String label) {
  Place labelled(String newLabel) {
    return new Place(file, line, column, newLabel);
  }

  BadInputException fault(String cause) {
    return new BadInputException(this + ": " + cause);
  }

  /** Returns what {@code step} gives, and blames this place if it refuses an argument. */
  <T> T check(Supplier<T> step) {
    try {
      return step.get();
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw fault(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public String toString() {
    return file
        + ", line "
        + line
        + ", column "
        + column
        + (label.isEmpty() ? "" : " (" + label + ")");
  }
}
