package io.gpusched.gate;

/**
 * Decides who may use one GPU now. While a client holds a permit, waits for one, or released one
 * within its hold-off, no client of lower priority gets a permit.
 *
 * <p>The gate is cooperative. It is no security boundary and cannot stop a kernel that is running.
 *
 * <p>Thread-safe. Only this library implements it, and methods may be added.
 */
public interface GpuGate extends AutoCloseable {
  /** Returns the GPU's id, spelled the same for everyone who shares the gate. */
  String gpuId();

  /**
   * Starts describing a client.
   *
   * @param name what status and errors call it: 1 to 128 bytes of UTF-8 with no control characters,
   *     and not necessarily unique
   */
  GateClient.Builder client(String name);

  /** Returns who holds and who waits, in every process. Clients are read one after another. */
  GateStatus status();

  /** Closes the clients that were opened through this object. Closing twice is harmless. */
  @Override
  void close();
}
