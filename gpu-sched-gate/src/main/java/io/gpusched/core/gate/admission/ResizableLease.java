package io.gpusched.core.gate.admission;

import io.gpusched.gate.GateClient;

/**
 * A lease that follows what a process has allocated. To close one lease and take a smaller one
 * would not do, since a waiter could get the memory in between. Not thread-safe.
 */
public final class ResizableLease {
  private final Client client;
  private long bytes;

  /** Creates one of no bytes. */
  public ResizableLease(GateClient client) {
    this.client = (Client) client;
  }

  public boolean isOf(GateClient other) {
    return client.equals(other);
  }

  /** Returns its size afterwards, which is as it was if there is no room to grow. */
  public long resize(long total) {
    if (total <= bytes) {
      client.memory().giveBack(bytes - total);
      bytes = total;
    } else if (client.tryLeaseMemory(total - bytes).isPresent()) {
      bytes = total;
    }
    return bytes;
  }

  /** Returns by how much it could grow. */
  public long room() {
    return client.memory().room();
  }
}
