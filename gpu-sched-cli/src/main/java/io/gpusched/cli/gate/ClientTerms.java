package io.gpusched.cli.gate;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import java.util.List;

/**
 * What a command is to each of its gates.
 *
 * @param sole whether it has its GPUs to itself
 */
record ClientTerms(String name, int priority, double share, boolean sole) {
  List<GateClient.Builder> at(List<GpuGate> gates) {
    return gates.stream()
        .map(gate -> gate.client(name).priority(priority).computeShare(share))
        .toList();
  }
}
