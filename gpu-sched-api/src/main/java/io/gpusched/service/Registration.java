package io.gpusched.service;

/**
 * Something that a {@link SchedulerService} goes on doing until this is closed or the service ends.
 * Thread-safe. Only the library implements this interface.
 */
public interface Registration extends AutoCloseable {
  /** Ends it, though a step that has begun may finish. Closing again changes nothing. */
  @Override
  void close();
}
