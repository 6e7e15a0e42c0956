package io.gpusched.core.gate.table;

import org.jspecify.annotations.Nullable;

/** Where a gate's table is. That can change, if the table is a file. Not thread-safe. */
public interface TableSource {
  /** Returns the table that the gate's clients belong in: the last one, or what has replaced it. */
  Table current();

  /** Returns the table for a gate that has no clients, and so may go where the GPU's others are. */
  default Table find() {
    return current();
  }

  /**
   * Says why a client that has just taken a seat may not stay in the current table, or returns null
   * if it may.
   */
  default @Nullable String conflict() {
    return null;
  }
}
