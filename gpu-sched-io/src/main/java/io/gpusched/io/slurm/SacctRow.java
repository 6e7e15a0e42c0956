package io.gpusched.io.slurm;

import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One row of sacct's output. A column that the file lacks reads as empty. */
record SacctRow(TextFile file, int line, Map<SacctField, Integer> columns, List<String> cells) {
  boolean has(SacctField field) {
    return columns.containsKey(field);
  }

  String text(SacctField field) {
    Integer index = columns.get(field);
    return index == null ? "" : cells.get(index);
  }

  /** Returns what {@code reader} makes of a cell, and blames the cell if it refuses. */
  <T> T read(SacctField field, Function<String, T> reader) {
    try {
      return reader.apply(text(field));
    } catch (IllegalArgumentException e) {
      throw place(field).fault(String.valueOf(e.getMessage()));
    }
  }

  Place place(SacctField field) {
    return file.place(line, columns.getOrDefault(field, 0) + 1).labelled(field.toString());
  }
}
