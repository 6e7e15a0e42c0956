package io.gpusched.cli.input;

import io.gpusched.resource.Resources;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A row of a table: its name, and its other known cells that are not empty.
 *
 * @param warnings takes a kind and a message, and shows only the first message of each kind
 */
record Row(Value name, Map<String, Value> cells, BiConsumer<String, String> warnings) {
  private static final long LEAST_LIKELY_BYTES = 1 << 20;

  Optional<Value> get(String column) {
    return Optional.ofNullable(cells.get(column));
  }

  /** Hands a cell, if there is one, to a builder's setter, and blames the cell for a refusal. */
  void set(String column, Function<Value, Object> setter) {
    get(column).ifPresent(cell -> cell.place().check(() -> setter.apply(cell)));
  }

  /** Returns the {@code cpu} and {@code memory} columns. */
  Resources resources() {
    return Resources.builder()
        .amount(Resources.CPU, get("cpu").map(Value::millis).orElse(0L))
        .amount(Resources.MEMORY, get("memory").map(this::bytes).orElse(0L))
        .build();
  }

  /** Reads memory, with a warning if its unit seems to have been left out. */
  long bytes(Value cell) {
    long bytes = cell.bytes();
    if (bytes > 0 && bytes < LEAST_LIKELY_BYTES && cell.asAmount(Amounts::isNumber)) {
      warnings.accept(
          cell.place().label(),
          cell.remark("has no unit, so it counts bytes. Add one, such as Gi"));
    }
    return bytes;
  }
}
