package io.gpusched.gate;

import io.gpusched.cluster.ComputeMode;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/**
 * A gate at one moment.
 *
 * <p>Immutable. Only this library implements it, and methods may be added.
 */
public interface GateStatus {
  /** Returns the GPU's id. */
  String gpuId();

  /** Returns how many permits may be held at once, or empty for any number. */
  OptionalInt permitLimit();

  /** Returns the size of the device, or empty if nobody has stated it. */
  OptionalLong memoryBytes();

  /** Returns the device's compute mode, or empty if nobody has stated it. */
  Optional<ComputeMode> computeMode();

  /** Returns the live clients, highest priority first and then in the order that they came. */
  List<ClientStatus> clients();
}
