package io.gpusched.io.slurm;

import static java.util.stream.Collectors.joining;

import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Splits what {@code sacct --parsable2} prints into rows. It is not CSV: nothing is quoted, so a
 * job's name may hold a bar, a quote or a line end.
 */
final class SacctTable {
  static final String COMMAND =
      "TZ=UTC sacct --allusers --allocations --duplicates --parsable2 --starttime=now-30days"
          + " --format=JobID,User,Account,Partition,Submit,Eligible,Start,End,Elapsed,Timelimit,"
          + "State,NodeList,ReqTRES,AllocTRES,Constraints";

  /** Any one column of each list will do. */
  private static final List<List<SacctField>> NEEDED =
      List.of(
          List.of(SacctField.JOB_ID, SacctField.JOB_ID_RAW),
          List.of(SacctField.SUBMIT, SacctField.ELIGIBLE),
          List.of(SacctField.START),
          List.of(SacctField.END, SacctField.ELAPSED, SacctField.ELAPSED_RAW),
          List.of(SacctField.ALLOC_TRES, SacctField.REQ_TRES));

  private static final List<List<SacctField>> WANTED =
      List.of(
          List.of(SacctField.USER),
          List.of(SacctField.ACCOUNT),
          List.of(SacctField.PARTITION),
          List.of(SacctField.ELIGIBLE),
          List.of(SacctField.TIME_LIMIT, SacctField.TIME_LIMIT_RAW),
          List.of(SacctField.NODE_LIST),
          List.of(SacctField.ALLOC_TRES));

  private static final Pattern FREE_TEXT =
      Pattern.compile(
          "(?i)JobName|\\w*Comment|Constraints|SubmitLine|WorkDir|Extra|Std\\w+|WCKey|Licenses");
  private static final int MAX_LINES_IN_A_ROW = 100;

  private final TextFile file;
  private final List<String> lines;
  private final int headerIndex;
  private final List<String> header;
  private final Map<SacctField, Integer> columns = new EnumMap<>(SacctField.class);
  private final List<Integer> freeText = new ArrayList<>();

  SacctTable(Path path, Consumer<String> warnings) {
    file = TextFile.read(path, TextFile.MAX_MIB, warnings);
    lines = Lines.of(file);
    headerIndex = findHeader(file, lines);
    header = split(lines.get(headerIndex));
    for (int i = 0; i < header.size(); i++) {
      int index = i;
      SacctField.named(header.get(i)).ifPresent(field -> columns.putIfAbsent(field, index));
      if (FREE_TEXT.matcher(header.get(i)).matches()) {
        freeText.add(i);
      }
    }
    Place place = file.place(headerIndex + 1L, 1);
    if (!missing(NEEDED).isEmpty()) {
      throw place.fault("the header has no %s. Run: %s".formatted(missing(NEEDED), COMMAND));
    }
    if (!missing(WANTED).isEmpty()) {
      warnings.accept(
          "%s: the header has no %s, so the replay is less like the cluster. Run: %s"
              .formatted(place, missing(WANTED), COMMAND));
    }
    if (columns.containsValue(header.size() - 1)
        && !freeText.contains(header.size() - 1)
        && !file.text().endsWith("\n")
        && !file.text().endsWith("\r")) {
      warnings.accept(
          file.place(lines.size(), 1) + ": the line has no end, so the file may be cut short");
    }
  }

  private static int findHeader(TextFile file, List<String> lines) {
    for (int i = 0; i < Math.min(lines.size(), Lines.MAX_TITLE_LINES); i++) {
      List<String> cells = split(lines.get(i));
      if (cells.size() > 1 && cells.stream().anyMatch(cell -> SacctField.named(cell).isPresent())) {
        return i;
      }
    }
    throw file.place(1, 1)
        .fault("found no header with | between columns such as JobID and Start. Run: " + COMMAND);
  }

  private String missing(List<List<SacctField>> choices) {
    return choices.stream()
        .filter(choice -> choice.stream().noneMatch(columns::containsKey))
        .map(choice -> choice.get(0).toString())
        .collect(joining(", "));
  }

  void forEachRow(SkippedRows skipped, Consumer<SacctRow> reader) {
    int next = headerIndex + 1;
    while (next < lines.size()) {
      int line = next + 1;
      String text = lines.get(next++);
      List<String> cells = split(text);
      boolean isWhole = cells.size() >= header.size();
      // Files that were joined repeat the header, and a job's name may start with #.
      if (cells.equals(header)
          || (Lines.isRemark(text) && !(isWhole && freeText.contains(0) && text.startsWith("#")))) {
        continue;
      }
      if (cells.size() == 1 && endsInName() && !SacctField.JOB_ID.fits(cells.get(0))) {
        continue; // This is the second line of the name that ends the row above.
      }
      while (cells.size() < header.size()
          && freeText.contains(cells.size() - 1)
          && next < Math.min(lines.size(), line + MAX_LINES_IN_A_ROW)) {
        text += " " + lines.get(next++);
        cells = split(text);
      }
      if (cells.size() < header.size() || (cells.size() > header.size() && freeText.isEmpty())) {
        throw file.place(line, 1)
            .fault(
                "the row has %d cells and the header has %d: %s"
                    .formatted(cells.size(), header.size(), Names.quote(text)));
      }
      aligned(cells)
          .ifPresentOrElse(
              row -> reader.accept(new SacctRow(file, line, columns, row)),
              () -> skipped.add(SkippedRows.Cause.AMBIGUOUS_TEXT));
    }
  }

  private boolean endsInName() {
    int last = header.size() - 1;
    return freeText.contains(last) && !columns.containsValue(last) && !freeText.contains(0);
  }

  /** Gives the surplus cells to the one column of text that leaves all others looking right. */
  private Optional<List<String>> aligned(List<String> cells) {
    if (cells.size() == header.size()) {
      return Optional.of(cells);
    }
    if (freeText.size() == 1) {
      return Optional.of(joinedAt(freeText.get(0), cells));
    }
    List<List<String>> readings =
        freeText.stream().map(index -> joinedAt(index, cells)).filter(this::looksRight).toList();
    return readings.stream().map(this::cellsInUse).distinct().count() == 1
        ? Optional.of(readings.get(0))
        : Optional.empty();
  }

  private List<String> joinedAt(int index, List<String> cells) {
    int end = index + cells.size() - header.size() + 1;
    List<String> row = new ArrayList<>(cells.subList(0, index));
    row.add(String.join("|", cells.subList(index, end)));
    row.addAll(cells.subList(end, cells.size()));
    return row;
  }

  private boolean looksRight(List<String> row) {
    return columns.entrySet().stream().allMatch(at -> at.getKey().fits(row.get(at.getValue())));
  }

  private List<String> cellsInUse(List<String> row) {
    return columns.values().stream().map(row::get).toList();
  }

  private static List<String> split(String line) {
    return Stream.of(line.split("\\|", -1)).map(Names::clean).toList();
  }
}
