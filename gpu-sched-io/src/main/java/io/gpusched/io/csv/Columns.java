package io.gpusched.io.csv;

import io.gpusched.check.Spelling;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The columns that one kind of table may have, and the headers that name them. */
final class Columns {
  /** The one column that every table has. Its values are unique. */
  static final String NAME = "name";

  private static final int MAX_HEADER_LENGTH = 100;
  private static final Pattern WITH_UNIT = Pattern.compile("([^(\\[]+)[(\\[]([^)\\]]+)[)\\]]");
  private static final Set<String> MEASURED =
      Set.of(
          "cpu",
          "memory",
          "gpu_memory",
          "gpu_share",
          "submit",
          "recorded_start",
          "duration",
          "time_limit",
          "prefer_wait");

  /** A known column, and what a bare number in it counts if its header says so. */
  record Column(String name, String unit) {}

  private final List<String> names;
  private final Map<String, Column> byKey = new HashMap<>();

  /**
   * Takes two lists with spaces between their items.
   *
   * @param listed the columns that are suggested for a misspelt header
   * @param others other headers that are read. {@code cpu_milli=cpu:m} stands for the column {@code
   *     cpu}, with numbers in the unit {@code m}
   */
  Columns(String listed, String others) {
    names = List.of(listed.split(" "));
    for (String item : (listed + " " + others).split(" ", -1)) {
      String[] parts = item.split("[=:]", -1);
      String column = parts[Math.min(1, parts.length - 1)];
      byKey.put(Spelling.key(parts[0]), new Column(column, parts.length > 2 ? parts[2] : ""));
    }
  }

  /** Returns the column that a header such as {@code GPU Memory (GiB)} names. */
  Optional<Column> find(String header) {
    if (header.length() > MAX_HEADER_LENGTH) {
      return Optional.empty();
    }
    Matcher parts = WITH_UNIT.matcher(Normalizer.normalize(header, Normalizer.Form.NFKC).strip());
    if (!parts.matches()) {
      return Optional.ofNullable(byKey.get(Spelling.key(header)));
    }
    return Optional.ofNullable(byKey.get(Spelling.key(parts.group(1))))
        .filter(column -> MEASURED.contains(column.name()))
        .map(column -> new Column(column.name(), parts.group(2).strip()));
  }

  String nearest(String header) {
    return Spelling.nearest(header, names);
  }

  @Override
  public String toString() {
    return String.join(", ", names);
  }
}
