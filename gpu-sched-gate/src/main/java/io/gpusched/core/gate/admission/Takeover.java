package io.gpusched.core.gate.admission;

import io.gpusched.gate.GateClient;

/** Opens a client for work that is using the GPU already, and so cannot wait for its owner. */
public final class Takeover {
  private Takeover() {}

  /** Joins whoever is there. If {@code sole}, the client has the GPU to itself from now on. */
  public static GateClient open(GateClient.Builder described, boolean sole) {
    ClientBuilder builder = (ClientBuilder) described;
    Terms terms = builder.terms(sole ? builder.gate().table().now() : 0);
    while (true) {
      try (Arrival arrival = Arrival.begin(builder.gate(), terms)) {
        Client client = arrival.joinRegardless();
        if (client != null) {
          return client;
        }
      }
    }
  }
}
