package io.gpusched.gate;

/** The right to use a GPU now. */
public interface Permit extends AutoCloseable {
  /** Returns whether higher-priority work wants the GPU. */
  boolean shouldYield();

  @Override
  void close();
}
