package io.gpusched.cli.gate;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/**
 * What a command is to each of its gates.
 *
 * @param memoryLimit in bytes, or 0 for none
 * @param sole whether it has its GPUs to itself
 */
record ClientTerms(
    String name, int priority, double share, Duration holdOff, long memoryLimit, boolean sole) {
  /** Reads what {@link #words} wrote. */
  static ClientTerms parse(Iterator<String> words) {
    return new ClientTerms(
        words.next(),
        Integer.parseInt(words.next()),
        Double.parseDouble(words.next()),
        Duration.parse(words.next()),
        Long.parseLong(words.next()),
        Boolean.parseBoolean(words.next()));
  }

  List<String> words() {
    return Stream.of(name, priority, share, holdOff, memoryLimit, sole)
        .map(Object::toString)
        .toList();
  }

  List<GateClient.Builder> at(List<GpuGate> gates) {
    return gates.stream()
        .map(gate -> gate.client(name).priority(priority).computeShare(share).holdOff(holdOff))
        .map(client -> memoryLimit == 0 ? client : client.memoryLimitBytes(memoryLimit))
        .toList();
  }
}
