package io.gpusched.kubernetes.gangs;

import java.util.function.IntSupplier;
import java.util.function.Supplier;

/**
 * A pod's sign that it belongs to a gang.
 *
 * @param name the gang's, which is known even if the rest cannot be read
 * @param reading gives the gang, or throws an {@link IllegalArgumentException} that says why not
 * @param isStage whether it stands for one stage of a group, to which no size in a label applies
 */
record Marker(String name, Supplier<Gang> reading, boolean isStage) {
  Marker(String name, Supplier<Gang> reading) {
    this(name, reading, false);
  }

  static Marker sized(String name, IntSupplier size) {
    return new Marker(name, () -> Gang.of(name, size.getAsInt()));
  }
}
