package io.gpusched.cli.input;

import io.gpusched.cli.input.Columns.Column;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.jspecify.annotations.Nullable;

/** Reads a CSV file of named things, one row at a time. */
final class Table {
  static final int MAX_MIB = 256;
  static final int MAX_ROW_LENGTH = 65_536;

  /** A comment, or the fence around a table that was pasted from Markdown. */
  private static final Pattern REMARK = Pattern.compile("#|```");

  private static final Set<String> TOTALS = Set.of("total", "totals", "grandtotal");

  private final TextFile file;
  private final Header header;
  private final List<Optional<Column>> columns;
  private final int nameIndex;
  private final DecimalMarks marks;
  private final Consumer<String> warnings;
  private final Set<String> warnedOf = new HashSet<>();
  private final Map<String, Long> lineByName = new HashMap<>();
  private @Nullable Value lastName;
  private long line;
  private int readForRow;

  private Table(TextFile file, Columns known, Consumer<String> warnings) throws IOException {
    this.file = file;
    this.warnings = warnings;
    header = Header.find(file, known);
    nameIndex = header.nameIndex(file, known, warnings);
    columns = header.cells().stream().map(known::find).toList();
    marks = new DecimalMarks(header.separator() != ';');
  }

  /** Hands each row to {@code reader}. There is at least one, and no two have the same name. */
  static void read(
      Path path, Columns columns, int maxLines, Consumer<String> warnings, Consumer<Row> reader) {
    try {
      TextFile file = TextFile.of(path, MAX_MIB, warnings);
      if (file.lines() > maxLines) {
        throw file.place(maxLines + 1L, 1)
            .fault(String.format(Locale.ROOT, "past the limit of %,d lines", maxLines));
      }
      new Table(file, columns, warnings).readRows(reader);
    } catch (IOException e) {
      throw TextFile.unreadable(path, e);
    }
  }

  private void readRows(Consumer<Row> reader) throws IOException {
    try (BufferedReader text = file.open()) {
      for (int i = 0; i < header.line(); i++) {
        text.readLine();
      }
      CSVParser parser = Header.format(header.separator()).parse(new RowLimit(text));
      line = header.line() + 1L;
      for (Iterator<CSVRecord> records = parser.iterator(); records.hasNext(); ) {
        rowOf(records.next().stream().map(Names::clean).toList())
            .ifPresent(row -> hand(row, reader));
        line = header.line() + parser.getCurrentLineNumber() + 1;
        readForRow = 0;
      }
    } catch (UncheckedIOException e) {
      if (e.getCause() instanceof CSVException) {
        throw file.place(line, 1)
            .fault("in this row a quote is never closed, or text follows a closing quote");
      }
      throw e.getCause();
    }
    if (lastName == null) {
      throw file.place(header.line(), 1).fault("there are no rows below the header");
    }
    refuseIfTotal(lastName);
    marks.requireUnambiguous();
  }

  private void hand(Row row, Consumer<Row> reader) {
    try {
      reader.accept(row);
    } catch (BadInputException e) {
      refuseIfTotal(row.name());
      throw e;
    }
  }

  private void refuseIfTotal(Value name) {
    if (lineByName.size() > 1 && TOTALS.contains(Names.key(name.text()))) {
      throw name.fault("looks like a sum of the rows above. Delete this row, or rename it");
    }
  }

  private Optional<Row> rowOf(List<String> texts) {
    boolean remark = REMARK.matcher(texts.get(0)).lookingAt() && texts.size() < columns.size();
    if (remark || texts.stream().allMatch(String::isEmpty)) {
      return Optional.empty();
    }
    if (texts.size() < columns.size()) {
      warnOnce(
          "short",
          file.place(line, texts.size() + 1)
              + ": the row ends early, so its other cells are taken as empty");
    }
    Map<String, Value> cells = new HashMap<>();
    for (int i = 0; i < texts.size(); i++) {
      if (!texts.get(i).isEmpty()) {
        addCell(i, texts.get(i), cells);
      }
    }
    Value name = cells.get(Columns.NAME);
    if (name == null) {
      throw placeOf(nameIndex).fault("the name is missing");
    }
    Long earlier = lineByName.putIfAbsent(name.text(), line);
    if (earlier != null) {
      throw name.fault("is already the name on line " + earlier);
    }
    lastName = name;
    return Optional.of(new Row(name, cells, this::warnOnce));
  }

  private void addCell(int index, String text, Map<String, Value> cells) {
    if (index >= columns.size()) {
      throw file.place(line, index + 1)
          .fault(
              "%s lies past the header's %d columns. A value that holds the separator needs quotes"
                  .formatted(Names.quote(text), columns.size()));
    }
    Optional<Column> column = columns.get(index);
    if (column.isPresent()) {
      cells.put(column.get().name(), new Value(placeOf(index), text, column.get().unit(), marks));
    } else if (header.cells().get(index).isEmpty()) {
      warnOnce("unnamed " + index, placeOf(index) + ": this column has no header, and is ignored");
    }
  }

  private Place placeOf(int index) {
    return file.place(line, index + 1).labelled(header.cells().get(index));
  }

  private void warnOnce(String kind, String warning) {
    if (warnedOf.add(kind)) {
      warnings.accept(warning);
    }
  }

  /** Stops the parser before it gathers an endless row in memory. */
  private final class RowLimit extends FilterReader {
    private static final int BLOCK = 1024;

    RowLimit(Reader text) {
      super(text);
    }

    @Override
    public int read(char[] buffer, int offset, int length) throws IOException {
      if (readForRow > MAX_ROW_LENGTH) {
        throw file.place(line, 1)
            .fault(
                "the row is longer than the limit of 65,536 characters, or a quote is never closed");
      }
      int count = super.read(buffer, offset, Math.min(length, BLOCK));
      readForRow += count;
      return count;
    }
  }
}
