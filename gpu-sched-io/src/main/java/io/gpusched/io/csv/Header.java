package io.gpusched.io.csv;

import io.gpusched.io.csv.Columns.Column;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** A table's header: the line near the top, and the separator, that name the most known columns. */
record Header(int line, char separator, List<String> cells) {
  private static final int MAX_TITLE_LINES = 100;
  private static final char[] SEPARATORS = {',', ';', '\t', '|'};

  static Header find(TextFile file, Columns columns) {
    String start = file.text().substring(0, Math.min(file.text().length(), Table.MAX_ROW_LENGTH));
    List<String> lines = start.lines().limit(MAX_TITLE_LINES).toList();
    if (lines.stream().allMatch(String::isBlank)) {
      throw file.place(1, 1).fault("the file is empty, and needs a header such as " + columns);
    }
    Header best = new Header(1, ',', List.of());
    long most = 0;
    for (int i = 0; i < lines.size(); i++) {
      for (char separator : SEPARATORS) {
        List<String> cells = split(lines.get(i), separator);
        long known = cells.stream().map(columns::find).flatMap(Optional::stream).distinct().count();
        if (known > most) {
          most = known;
          best = new Header(i + 1, separator, cells);
        }
      }
    }
    if (most == 0) {
      throw file.place(1, 1)
          .fault(
              "found no header in the first %d lines, with commas, semicolons or tabs between some of: %s"
                  .formatted(MAX_TITLE_LINES, columns));
    }
    return best;
  }

  static CSVFormat format(char separator) {
    return CSVFormat.RFC4180
        .builder()
        .setDelimiter(separator)
        .setIgnoreSurroundingSpaces(true)
        .get();
  }

  /** Checks the columns, warns of unknown ones, and returns the index of the name. */
  int nameIndex(TextFile file, Columns columns, Consumer<String> warnings) {
    Map<String, Integer> indexes = new HashMap<>();
    List<String> unknown = new ArrayList<>();
    for (int i = 0; i < cells.size(); i++) {
      String cell = cells.get(i);
      Place place = file.place(line, i + 1);
      Optional<Column> column = columns.find(cell);
      if (column.isPresent()) {
        Integer earlier = indexes.put(column.get().name(), i);
        if (earlier != null) {
          throw place.fault(
              "%s and column %d both give the %s. Keep one"
                  .formatted(Names.quote(cell), earlier + 1, column.get().name()));
        }
      } else if (!cell.isEmpty()) {
        unknown.add(
            "%s: the unknown column %s is ignored. The nearest known one is '%s'"
                .formatted(place, Names.quote(cell), columns.nearest(cell)));
      }
    }
    Integer name = indexes.get(Columns.NAME);
    if (name == null) {
      throw file.place(line, 1)
          .fault(
              "the header has no 'name' column: it has " + Names.quote(String.join(", ", cells)));
    }
    unknown.forEach(warnings);
    return name;
  }

  private static List<String> split(String line, char separator) {
    try (CSVParser parser = CSVParser.parse(line, format(separator))) {
      return parser.stream().flatMap(CSVRecord::stream).map(Names::clean).toList();
    } catch (IOException | UncheckedIOException notCsv) {
      return List.of();
    }
  }
}
