package io.gpusched.gate;

/** A gate cannot be used as asked. The message names the cause. */
public class GateException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates one with a message that names the cause. */
  public GateException(String message) {
    super(message);
  }

  /** Creates one for a failure of something beneath the gate, such as the file system. */
  public GateException(String message, Throwable cause) {
    super(message, cause);
  }
}
