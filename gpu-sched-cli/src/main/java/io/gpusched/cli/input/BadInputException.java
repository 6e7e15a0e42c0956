package io.gpusched.cli.input;

/** A fault in what the user gave. The command prints the message alone and exits with 2. */
public final class BadInputException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates one whose message names the place and the cause. */
  public BadInputException(String message) {
    super(message);
  }
}
