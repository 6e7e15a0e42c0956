package io.gpusched.io.csv;

import io.gpusched.io.text.Value;
import io.gpusched.resource.Resources;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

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
  void set(String column, Consumer<Value> setter) {
    try {
      get(column).ifPresent(setter);
    } catch (IllegalArgumentException | ArithmeticException e) {
      throw get(column).orElseThrow().place().fault(String.valueOf(e.getMessage()));
    }
  }

  /** Does the same, unless the cell spells out that there is no limit. */
  void setLimit(String column, Consumer<Value> setter) {
    if (get(column).filter(cell -> cell.text().equalsIgnoreCase("unlimited")).isEmpty()) {
      set(column, setter);
    }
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
    return cell.bytes(
        LEAST_LIKELY_BYTES, warning -> warnings.accept(cell.place().label(), warning));
  }
}
