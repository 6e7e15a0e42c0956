package io.gpusched.service;

/** An allocation that is released by closing it. */
public interface Lease extends AutoCloseable {
  @Override
  void close();
}
