package io.gpusched.io.csv;

import io.gpusched.io.BadInputException;
import io.gpusched.io.csv.Columns.Column;
import io.gpusched.io.text.DecimalMarks;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import io.gpusched.io.text.Value;
import java.io.IOException;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Reads a CSV file of named things, one row at a time. */
final class Table {
  static final int MAX_ROW_LENGTH = 65_536;

  /** A comment or a Markdown fence, but not a spreadsheet's error such as {@code #REF!}. */
  private static final Pattern REMARK = Pattern.compile("#(?!N/A$|[A-Z/0]+[!?]$)|//|```");

  private static final Pattern LINE_END = Pattern.compile("\r\n?|\n");

  private final TextFile file;
  private final Header header;
  private final List<Optional<Column>> columns;
  private final int nameIndex;
  private final DecimalMarks marks;
  private final Consumer<String> warnings;
  private final Set<String> warnedOf = new HashSet<>();
  private final Map<String, Long> lineByName = new HashMap<>();
  private final TotalRows totals = new TotalRows();
  private long line;
  private int readForRow;

  private Table(TextFile file, Columns known, Consumer<String> warnings) {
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
    TextFile file = TextFile.read(path, TextFile.MAX_MIB, warnings);
    if (file.text().lines().skip(maxLines).findAny().isPresent()) {
      throw file.place(maxLines + 1L, 1)
          .fault(String.format(Locale.ROOT, "past the limit of %,d lines", maxLines));
    }
    new Table(file, columns, warnings).readRows(reader);
  }

  private void readRows(Consumer<Row> reader) {
    Stream<Integer> lineStarts = LINE_END.matcher(file.text()).results().map(MatchResult::end);
    int start = lineStarts.skip(header.line() - 1).findFirst().orElse(file.text().length());
    line = header.line() + 1L;
    try (CSVParser parser = Header.format(header.separator()).parse(new RowLimit(start))) {
      for (CSVRecord record : parser) {
        List<String> texts = record.stream().map(Names::clean).toList();
        boolean quoted = file.text().startsWith("\"", start + (int) record.getCharacterPosition());
        if (!texts.stream().allMatch(String::isEmpty) && !isRemark(texts, quoted)) {
          hand(rowOf(texts), reader);
        }
        line = header.line() + parser.getCurrentLineNumber() + 1;
        readForRow = 0;
      }
    } catch (IOException | UncheckedIOException notCsv) {
      throw file.place(line, 1)
          .fault("in this row a quote is never closed, or text follows a closing quote");
    }
    if (lineByName.isEmpty()) {
      throw file.place(header.line(), 1)
          .fault("there are no rows below the header, other than comments");
    }
    totals.refuseLast();
    totals.warnOfOthers(warnings);
    marks.requireUnambiguous();
  }

  private void hand(Row row, Consumer<Row> reader) {
    try {
      reader.accept(row);
    } catch (BadInputException e) {
      totals.refuseLast();
      throw e;
    }
  }

  /** A whole row that starts with # may be named so, and either reading gets a warning. */
  private boolean isRemark(List<String> texts, boolean quoted) {
    boolean marked = REMARK.matcher(texts.get(0)).lookingAt();
    if (!marked || texts.size() < columns.size()) {
      return marked;
    }
    if (header.cells().get(0).startsWith("#")) {
      return false;
    }
    String advice =
        quoted
            ? "is in quotes, so the row is read. To leave it out, put # before the quote"
            : "makes the row a comment. To have it read, put this cell in quotes";
    warnOnce(advice, placeOf(0) + ": " + Names.quote(texts.get(0)) + " " + advice);
    return !quoted;
  }

  private Row rowOf(List<String> texts) {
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
    totals.add(name);
    return new Row(name, cells, this::warnOnce);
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
  private final class RowLimit extends StringReader {
    private static final int BLOCK = 1024;

    RowLimit(int start) throws IOException {
      super(file.text());
      long unused = skip(start);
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
