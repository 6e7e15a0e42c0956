package io.gpusched.io.slurm;

import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads what {@code sinfo -N} prints, with bars, semicolons or spaces between its columns. */
final class SinfoTable {
  static final String COMMAND = "sinfo --all -N -o '%N|%P|%c|%m|%G|%T|%f'";

  private static final List<String> NAME = List.of("NODELIST", "HOSTNAMES");
  private static final Pattern ANY_SEPARATOR = Pattern.compile("[|;,\\s]+");

  /** {@code sinfo -O} cuts each cell to 20 characters, unless it is given another width. */
  private static final Pattern PADDED_GRES = Pattern.compile("\\bGRES {16,}+");

  /** sinfo prints a count for every GPU type, so a cell that ends without one was cut. */
  private static final Pattern ENDS_WITHOUT_COUNT =
      Pattern.compile("(?:^|,)gpu(?::(?!\\d++[KMGTP]?$)[^:,()]*+)?$");

  private final TextFile file;
  private final Pattern separator;
  private final List<String> header;
  private final int gresWidth;
  private List<String> cells = List.of();
  private int line;

  private SinfoTable(TextFile file, String headerText, int headerLine) {
    this.file = file;
    line = headerLine;
    separator =
        Pattern.compile(
            Stream.of("|", ";", "\t")
                .filter(headerText::contains)
                .map(Pattern::quote)
                .findFirst()
                .orElse(" +"));
    header = split(headerText.toUpperCase(Locale.ROOT));
    Matcher padded = PADDED_GRES.matcher(headerText);
    gresWidth = padded.find() ? padded.group().length() : -1;
    List<String> missing =
        Stream.of(nameColumn(), "CPUS", "MEMORY", "GRES")
            .filter(column -> !header.contains(column))
            .toList();
    if (!missing.isEmpty()) {
      throw file.place(line, 1)
          .fault("the header has no %s. Run: %s".formatted(String.join(", ", missing), COMMAND));
    }
  }

  static boolean isHeader(String line) {
    return ANY_SEPARATOR
        .splitAsStream(line.toUpperCase(Locale.ROOT))
        .anyMatch(word -> NAME.contains(word) || word.equals("GRES"));
  }

  static void read(TextFile file, List<String> lines, int headerIndex, Consumer<SlurmNode> nodes) {
    SinfoTable table = new SinfoTable(file, lines.get(headerIndex), headerIndex + 1);
    for (int i = headerIndex + 1; i < lines.size(); i++) {
      if (!Lines.isRemark(lines.get(i)) && !lines.get(i).equals(lines.get(headerIndex))) {
        table.line = i + 1;
        table.cells = table.split(lines.get(i));
        table.readRow(nodes);
      }
    }
  }

  private List<String> split(String text) {
    return Stream.of(separator.split(text.replaceAll("^ ++|(?<! ) ++$", ""), -1))
        .map(Names::clean)
        .toList();
  }

  private void readRow(Consumer<SlurmNode> nodes) {
    // A reason has spaces in it, which do no harm at the end of a row.
    boolean endsInText = header.get(header.size() - 1).equals("REASON");
    if (cells.size() < header.size() || (cells.size() > header.size() && !endsInText)) {
      throw file.place(line, 1)
          .fault(
              "the row has %d cells and the header has %d. Run: %s"
                  .formatted(cells.size(), header.size(), COMMAND));
    }
    if (text("GRES").length() == gresWidth || ENDS_WITHOUT_COUNT.matcher(text("GRES")).find()) {
      throw place("GRES")
          .fault(
              "%s fills its column or has no count, so sinfo may have cut it. Run: %s"
                  .formatted(Names.quote(text("GRES")), ScontrolNodes.COMMAND));
    }
    long cpus = read("CPUS", text -> Tres.count(exact(text)));
    long memory = read("MEMORY", text -> Tres.mebibytes(exact(text)));
    Tres gres = read("GRES", Tres::parseGres);
    Set<String> partitions = SlurmNode.names(text("PARTITION"));
    Set<String> features = SlurmNode.names(text("AVAIL_FEATURES"));
    boolean isDown = SlurmNode.meansDown(text("STATE"));
    Place place = place(nameColumn());
    for (String name : read(nameColumn(), HostList::expand)) {
      nodes.accept(new SlurmNode(place, name, cpus, memory, gres, partitions, features, isDown));
    }
  }

  private static String exact(String text) {
    if (text.endsWith("+")) {
      throw new IllegalArgumentException(
          Names.quote(text) + " stands for nodes of several sizes. Run: " + COMMAND);
    }
    return text;
  }

  private String nameColumn() {
    return NAME.stream().filter(header::contains).findFirst().orElse(NAME.get(0));
  }

  private String text(String column) {
    return header.contains(column) ? cells.get(header.indexOf(column)) : "";
  }

  private <T> T read(String column, Function<String, T> reader) {
    return place(column).check(() -> reader.apply(text(column)));
  }

  private Place place(String column) {
    return file.place(line, header.indexOf(column) + 1).labelled(column);
  }
}
