package io.gpusched.core.gate.admission;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.table.Occupant;
import io.gpusched.core.gate.table.Settings;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateStatus;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** A gate's status, read from its table. */
record Snapshot(
    String gpuId,
    OptionalInt permitLimit,
    OptionalLong memoryBytes,
    Optional<ComputeMode> computeMode,
    List<ClientStatus> clients)
    implements GateStatus {

  static GateStatus of(Table table, Settings stated) {
    table.sweep();
    long now = table.now();
    List<Occupant> occupants =
        table.roster().occupants().stream()
            .sorted(
                Comparator.comparingInt((Occupant occupant) -> occupant.profile().priority())
                    .reversed()
                    .thenComparingLong(Occupant::token))
            .toList();
    Settings settings =
        occupants.stream()
            .filter(Occupant::isMember)
            .map(Occupant::settings)
            .reduce(Settings::orElse)
            .orElse(stated)
            .orElse(table.lastSettings());
    return new Snapshot(
        table.gpuId(),
        settings.limitsPermits() ? OptionalInt.of(settings.permitLimit()) : OptionalInt.empty(),
        settings.deviceBytes() == 0
            ? OptionalLong.empty()
            : OptionalLong.of(settings.deviceBytes()),
        Optional.ofNullable(settings.mode()),
        occupants.stream()
            .map(client -> ClientSnapshot.of(table, client, occupants, now))
            .toList());
  }

  @Override
  public String toString() {
    return "GPU " + gpuId + ": " + clients;
  }
}
