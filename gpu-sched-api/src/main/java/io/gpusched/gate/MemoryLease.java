package io.gpusched.gate;

/**
 * A claim on part of a GPU's memory. It is bookkeeping only: take it before allocating, and close
 * it after freeing. It outlives permits, since a model stays resident between calls.
 *
 * <p>Thread-safe. Only this library implements it, and methods may be added.
 */
public interface MemoryLease extends AutoCloseable {
  /** Returns the size of the claim. */
  long bytes();

  /** Gives the memory back. Closing twice is harmless. */
  @Override
  void close();
}
