package io.gpusched.service;

/**
 * Thrown by {@linkplain SchedulerService#submit submitted} work, or by its stage, to say that it
 * could not be launched. The room is freed, and the work is called again with a new lease after a
 * back-off that doubles with each failure. To give up, fail with any other exception.
 */
public final class LaunchFailedException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Creates one with no cause. */
  public LaunchFailedException(String message) {
    super(message);
  }

  /** Creates one with a cause. */
  public LaunchFailedException(String message, Throwable cause) {
    super(message, cause);
  }
}
