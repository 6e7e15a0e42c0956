package io.gpusched.io.json;

import io.gpusched.resource.Resources;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Converts between the fields of forms and those of the api's values. */
final class Fields {
  private Fields() {}

  /**
   * Returns amounts as Kubernetes quantities, which unlike JSON's numbers every reader keeps exact.
   */
  static Map<String, String> quantities(Map<String, Long> amounts) {
    Map<String, String> texts = new TreeMap<>();
    amounts.forEach((name, amount) -> texts.put(name, Resources.format(name, amount)));
    return texts;
  }

  static @Nullable Integer boxed(OptionalInt value) {
    return value.isPresent() ? value.getAsInt() : null;
  }

  static @Nullable Long boxed(OptionalLong value) {
    return value.isPresent() ? value.getAsLong() : null;
  }

  /** Returns a value, or null if it is the one that a builder starts with. */
  static <T> @Nullable T unless(T value, T usual) {
    return value.equals(usual) ? null : value;
  }

  static <T> void ifGiven(@Nullable T value, Consumer<T> setter) {
    if (value != null) {
      setter.accept(value);
    }
  }
}
