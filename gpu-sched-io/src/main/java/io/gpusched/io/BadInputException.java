package io.gpusched.io;

/** A fault in what the user gave. Its message is fit to show alone. */
public final class BadInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates one whose message names the place and the cause. */
  public BadInputException(String message) {
    super(message);
  }
}
