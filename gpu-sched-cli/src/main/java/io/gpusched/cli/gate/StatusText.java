package io.gpusched.cli.gate;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateStatus;
import io.gpusched.resource.Quantities;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The gates as a table for people. */
final class StatusText {
  private static final List<String> HEADINGS =
      List.of("CLIENT", "PID", "PRIORITY", "STATE", "PERMITS", "MEMORY", "WAITED", "BLOCKED BY");

  private StatusText() {}

  static String render(Path directory, List<GateStatus> gates) {
    StringBuilder text = new StringBuilder("Gate directory: " + directory + "\n");
    if (gates.isEmpty()) {
      text.append("No gates.\n");
    }
    for (GateStatus gate : gates) {
      text.append("\nGPU ").append(gate.gpuId());
      gate.computeMode().ifPresent(mode -> text.append(", ").append(mode).append(" mode"));
      gate.memoryBytes().ifPresent(bytes -> text.append(", ").append(Quantities.format(bytes)));
      gate.permitLimit().ifPresent(limit -> text.append(", permit limit ").append(limit));
      text.append(gate.clients().isEmpty() ? ": no clients\n" : "\n" + table(gate));
    }
    return text.toString();
  }

  /** Returns one word for what a client is doing. */
  static String state(ClientStatus client) {
    if (client.isJoining()) {
      return "joining";
    }
    if (client.permits() > 0) {
      return "holding";
    }
    if (client.waiters() > 0) {
      return client.isOverShare() ? "over-share" : "waiting";
    }
    return client.isActive() ? "hold-off" : "idle";
  }

  private static String table(GateStatus gate) {
    List<List<String>> rows = new ArrayList<>(List.of(HEADINGS));
    gate.clients().forEach(client -> rows.add(row(gate, client)));
    int[] widths = new int[HEADINGS.size()];
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], row.get(column).length());
      }
    }
    StringBuilder table = new StringBuilder();
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        line.append("  ").append(Strings.padEnd(row.get(column), widths[column], ' '));
      }
      table.append(line.toString().stripTrailing()).append('\n');
    }
    return table.toString();
  }

  private static List<String> row(GateStatus gate, ClientStatus client) {
    return List.of(
        name(client),
        Long.toString(client.pid()),
        Integer.toString(client.priority()),
        state(client),
        Integer.toString(client.permits()),
        Quantities.format(client.leasedBytes()),
        client.waited().isZero()
            ? ""
            : String.format(Locale.ROOT, "%.1fs", (double) client.waited().toMillis() / 1000),
        gate.clients().stream()
            .filter(other -> client.blockedBy().contains(other.id()))
            .map(other -> name(other) + " (" + other.pid() + ")")
            .collect(joining(", ")));
  }

  /** Another user's process may have written the name, so it gets no say over this terminal. */
  private static String name(ClientStatus client) {
    return client.name().replaceAll("\\p{Cc}", "?");
  }
}
