package io.gpusched.device;

import io.gpusched.cluster.Node;
import java.util.function.Consumer;

/**
 * The GPUs of this host: what they are, who uses them, and whether they work. A source only reads;
 * it never changes a device's settings.
 *
 * <p>Implementations are thread-safe. Users may write their own, and check it with the testkit's
 * {@code DeviceSourceContract}. Methods that are added later will have defaults.
 */
public interface DeviceSource extends AutoCloseable {
  /**
   * Reads every device now. One that has failed stays listed under its id and index, as unhealthy,
   * and does not hide the others.
   *
   * @throws DeviceException if the source cannot tell which devices there are
   * @throws IllegalStateException if the source is closed
   */
  DeviceSnapshot snapshot();

  /**
   * Gives {@code listener} a device each time that it turns unhealthy or healthy, in the order of
   * the changes. Take a snapshot after subscribing to learn the state to start from. The listener
   * runs under no lock and may call this source, but delays later changes while it runs. An
   * exception from it harms neither the source nor other listeners.
   *
   * @throws IllegalStateException if the source is closed
   */
  Subscription onHealthChange(Consumer<? super Device> listener);

  /**
   * Forgets the faults that were reported for a device, as one does after repairing it. A fault
   * that can still be observed keeps the device unhealthy.
   *
   * @throws IllegalArgumentException if no device has this id
   * @throws IllegalStateException if the source is closed
   */
  void clearFault(String gpuId);

  /** Returns this host as a node. Every process that is on a GPU now counts as outside use. */
  default Node node(String name) {
    return node(name, OwnProcesses.none());
  }

  /** Returns this host as a node, on which the processes in {@code own} are not outside use. */
  default Node node(String name, OwnProcesses own) {
    return snapshot().toNode(name, own);
  }

  /** Ends every subscription and frees what the source holds. Closing twice is harmless. */
  @Override
  void close();

  /** A listener's registration. Thread-safe. */
  interface Subscription extends AutoCloseable {
    /**
     * Stops the calls, though one that is already on its way may still arrive. Closing twice is
     * harmless.
     */
    @Override
    void close();
  }
}
