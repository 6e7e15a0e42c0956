package io.gpusched.gate;

import java.time.Duration;
import java.util.Optional;

/**
 * One kind of work at a gate, with one priority. Open it once and share it between threads. It
 * lasts until it is closed or its process ends.
 *
 * <p>Thread-safe. Only this library implements it, and methods may be added.
 */
public interface GateClient extends PermitSource, AutoCloseable {
  /** Returns the name that it was opened with. */
  String name();

  /** Returns the id of its gate's GPU. */
  String gpuId();

  /** Returns its priority. Larger wins. */
  int priority();

  /**
   * Claims {@code bytes} of GPU memory, or returns empty if that would exceed the client's memory
   * limit or, with every client's leases and what those ahead of it wait for, the size of the
   * device.
   *
   * @throws IllegalArgumentException if {@code bytes} is negative or above 4 PiB
   * @throws IllegalStateException if the client is closed
   */
  Optional<MemoryLease> tryLeaseMemory(long bytes);

  /** Like {@link #tryLeaseMemory(long)}, for a quantity such as {@code "150Mi"}. */
  Optional<MemoryLease> tryLeaseMemory(String quantity);

  /**
   * Like {@link #tryLeaseMemory(long)}, but waits up to {@code timeout} for room. Room that is
   * waited for goes by priority, and then to the oldest wait. Returns empty at once if {@code
   * bytes} could never fit.
   *
   * @throws InterruptedException if the thread is interrupted during the wait
   */
  Optional<MemoryLease> tryLeaseMemory(long bytes, Duration timeout) throws InterruptedException;

  /**
   * Leaves the gate: frees its permits and leases, ends its hold-off, and fails its waiters with
   * {@link IllegalStateException}. Closing twice is harmless.
   */
  @Override
  void close();

  /**
   * Describes a client. A bad value fails at once with {@link IllegalArgumentException}.
   *
   * <p>Not thread-safe. Only this library implements it, and methods may be added.
   */
  interface Builder {
    /** Sets the priority. Larger wins, and the default is 0. */
    Builder priority(int priority);

    /**
     * Sets how long lower-priority work stays held back after each release, so that it does not
     * slip in between two calls. The default is 10 ms.
     */
    Builder holdOff(Duration holdOff);

    /** Like {@link #longestWait(Duration, Duration)}, with a turn of 10 ms. */
    Builder longestWait(Duration wait);

    /**
     * Gives the client one permit, ahead of higher-priority work, whenever a request has waited for
     * {@code wait}. That permit is not asked to yield for {@code turn}, nor on the first call of
     * {@link Permit#shouldYield()}. The next wait is counted from its close. By default a client
     * waits for as long as higher-priority work is active.
     */
    Builder longestWait(Duration wait, Duration turn);

    /**
     * Caps the share of time in which the client holds any permit, while another client wants the
     * GPU.
     *
     * @param share above 0 and at most 1, which is the default and means no cap
     */
    Builder computeShare(double share);

    /** Like {@link #computeShare}, but the cap also holds while nobody else wants the GPU. */
    Builder strictComputeShare(double share);

    /** Caps the sum of the client's memory leases. By default only the device's size does. */
    Builder memoryLimitBytes(long bytes);

    /** Like {@link #memoryLimitBytes(long)}, for a quantity such as {@code "10Gi"}. */
    Builder memoryLimit(String quantity);

    /** Bounds how many of the client's requests may wait at once. By default there is no bound. */
    Builder maxWaiters(int count);

    /**
     * Joins the gate.
     *
     * @throws GpuOwnedException if the GPU is in exclusive-process mode and another process has it
     * @throws GateException if the GPU is in prohibited mode, the gate is full, its settings differ
     *     from those of the clients already there, or its directory cannot be used
     * @throws IllegalStateException if the gate is closed
     */
    GateClient open();

    /**
     * Like {@link #open()}, but first waits up to {@code timeout} for another process to give up a
     * GPU in exclusive-process mode. Those who wait go by priority, then oldest first.
     *
     * @throws InterruptedException if the thread is interrupted during the wait
     */
    GateClient open(Duration timeout) throws InterruptedException;
  }
}
