package io.gpusched.io.text;

import io.gpusched.io.BadInputException;
import java.util.function.Supplier;

/** Where something stands in a file. Lines and columns count from 1. The label may be empty. */
public record Place(String file, long line, int column, String label) {
  public Place labelled(String newLabel) {
    return new Place(file, line, column, newLabel);
  }

  public BadInputException fault(String cause) {
    return new BadInputException(this + ": " + cause);
  }

  /** Returns what {@code step} gives, and blames this place if it refuses an argument. */
  public <T> T check(Supplier<T> step) {
    try {
      return step.get();
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw fault(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public String toString() {
    String at = file + ", line " + line + ", column " + column;
    return label.isEmpty() ? at : at + " (" + label + ")";
  }
}
