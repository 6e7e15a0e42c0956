package io.gpusched.device;

/** The host's devices cannot be read. The message is one line that says what is missing. */
public final class DeviceException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates one with no cause. */
  public DeviceException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public DeviceException(String message, Throwable cause) {
    super(message, cause);
  }
}
