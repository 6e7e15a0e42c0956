package io.gpusched.examples.inference;

import java.time.Duration;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** Runs kernels one at a time, in the order that they were launched, and cannot stop one. */
final class SimulatedGpu {
  private final Lock engine = new ReentrantLock(true);

  /** Returns when the kernel has finished. {@code effect} is what it computes. */
  void run(Duration length, Runnable effect) {
    engine.lock();
    try {
      long end = System.nanoTime() + length.toNanos();
      for (long left = length.toNanos(); left > 0; left = end - System.nanoTime()) {
        LockSupport.parkNanos(left);
      }
      effect.run();
    } finally {
      engine.unlock();
    }
  }
}
