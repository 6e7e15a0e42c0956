package io.gpusched.cli.report;

import com.google.common.base.Strings;
import io.gpusched.io.text.Names;
import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Refusals;
import java.io.PrintWriter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The outcome of a replay, for a person at a terminal. */
public final class TextSummary {
  private static final int MAX_EXAMPLES = 3;
  private static final int MAX_ROWS = 40;

  private TextSummary() {}

  /** Prints the summary. */
  public static void print(Outcome outcome, PrintWriter out) {
    out.println(Names.printable(outcome.source()));
    out.println(Figures.cluster(outcome));
    if (!outcome.skippedRows().isEmpty()) {
      out.println(Figures.skipped(outcome));
    }
    out.println();
    printTable(Figures.policies(outcome), out);
    Optional<Gain> gain = Gain.overRecorded(outcome);
    if (gain.isPresent()) {
      out.printf("%nBeside the recorded waits, over the same workloads:%n");
      printTable(Figures.besideRecorded(outcome), out);
      if (!gain.get().waits().isFair()) {
        out.println(gain.get().doubt());
      }
    }
    for (Breakdown breakdown : Breakdown.all(outcome, gain)) {
      if (breakdown.groups().size() > 1) {
        out.printf("%n%s, under %s:%n", breakdown.caption(MAX_ROWS), outcome.chosen().policy());
        printTable(
            Stream.concat(
                    Stream.of(breakdown.header(outcome.isTimed())),
                    breakdown.groups().stream()
                        .limit(MAX_ROWS)
                        .map(group -> breakdown.cells(group, outcome.isTimed())))
                .toList(),
            out);
      }
    }
    List<Refusals.Group> refusals = outcome.refusals().groups();
    if (!refusals.isEmpty()) {
      out.printf("%nAmong the refused (--log and --report explain them all):%n");
      refusals.stream()
          .limit(MAX_EXAMPLES)
          .forEach(
              group ->
                  out.println(Names.printable("  " + group.example() + ": " + group.message())));
    }
    out.printf(
        Locale.ROOT,
        "%nGPUs allocated is %s. Scheduling took %.2f s under %s.%n",
        outcome.isTimed() ? "the average over time" : "the figure at the end",
        outcome.chosen().result().schedulingTime().toNanos() / 1e9,
        outcome.chosen().policy());
  }

  private static void printTable(List<List<String>> rows, PrintWriter out) {
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0))
            .toArray();
    for (List<String> row : rows) {
      StringBuilder line =
          new StringBuilder(Strings.padEnd(Names.printable(row.get(0)), widths[0], ' '));
      for (int column = 1; column < widths.length; column++) {
        line.append(Strings.padStart(row.get(column), widths[column] + 2, ' '));
      }
      out.println(line);
    }
  }
}
