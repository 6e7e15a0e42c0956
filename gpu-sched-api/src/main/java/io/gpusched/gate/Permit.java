package io.gpusched.gate;

/**
 * The right to use a GPU now. It belongs to the work, not to a thread: hand it on freely, and close
 * it from anywhere once the GPU has finished that work.
 *
 * <p>Thread-safe. Only this library implements it, and methods may be added.
 */
public interface Permit extends AutoCloseable {
  /**
   * Returns whether the holder should stop at its next safe point and close this permit: a
   * higher-priority client is active, the client has used up its compute share, or the permit or
   * its client is closed. Cheap enough to call between any two kernels.
   */
  boolean shouldYield();

  /**
   * Runs {@code callback} once, on a thread of the library, within a few milliseconds of {@link
   * #shouldYield()} turning true. It does not run if the permit is closed before that, though one
   * that is already on its way may still arrive. An exception from it is logged.
   */
  void onYield(Runnable callback);

  /** Gives the permit back and starts the client's hold-off. Closing twice is harmless. */
  @Override
  void close();
}
