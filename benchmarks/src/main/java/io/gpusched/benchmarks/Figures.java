package io.gpusched.benchmarks;

import io.gpusched.io.BadInputException;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Arrays;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import picocli.CommandLine;

/**
 * A benchmark's results. Each is printed as a line when it is known; with JSON asked for, the lines
 * go to standard error and one flat object goes to standard output at the end.
 */
public final class Figures {
  private static final MathContext DIGITS = new MathContext(4);
  private static final String BESIDE_RELEASE = "  %-58s %12s %12s%n";

  private final boolean json;
  private final PrintStream lines;
  private final StringJoiner object = new StringJoiner(",\n  ", "{\n  ", "\n}");

  /** Starts the results with a line about the machine. */
  public Figures(boolean json) {
    this.json = json;
    this.lines = json ? System.err : System.out;
    note(
        "machine",
        "%d cores, %s, Java %s"
            .formatted(
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.arch"),
                Runtime.version()));
  }

  /** Runs a benchmark with its command line, and exits. Bad input gets one line, and status 2. */
  public static void run(Callable<Integer> benchmark, String[] args) {
    System.exit(
        new CommandLine(benchmark)
            .setCaseInsensitiveEnumValuesAllowed(true)
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  if (!(failure instanceof BadInputException)) {
                    throw failure;
                  }
                  System.err.println(failure.getMessage());
                  return CommandLine.ExitCode.USAGE;
                })
            .execute(args));
  }

  /** The middle one of some measurements. */
  public static double median(double[] values) {
    return percentile(values, 50);
  }

  /** The measurement that this percentage of them lie below. */
  public static double percentile(double[] values, int percent) {
    double[] sorted = values.clone();
    Arrays.sort(sorted);
    return sorted[(int) ((long) sorted.length * percent / 100)];
  }

  /** Starts a group of figures. */
  public void heading(String text) {
    lines.println();
    lines.println(text);
  }

  /** Records a fact in words, which hold no quote or backslash. */
  public void note(String key, String text) {
    lines.println(key + ": " + text);
    object.add("\"" + key + "\": \"" + text + "\"");
  }

  /** Records a figure. A count stays exact, and anything else is rounded to four digits. */
  public void add(String key, String label, double value) {
    lines.printf(Locale.ROOT, "  %-58s %12s%n", label, record(key, OptionalDouble.of(value)));
  }

  /** Names the two columns of {@link #addBesideRelease}. */
  public void headingsBesideRelease() {
    lines.printf(Locale.ROOT, BESIDE_RELEASE, "", "today", "released");
  }

  /** Records a figure of today's code and of the release. Either may be missing. */
  public void addBesideRelease(
      String key, String label, OptionalDouble today, OptionalDouble released) {
    lines.printf(
        Locale.ROOT, BESIDE_RELEASE, label, record(key, today), record(key + "Released", released));
  }

  /** Adds a figure to the JSON object, and returns it as a line shows it. */
  private String record(String key, OptionalDouble figure) {
    if (figure.isEmpty()) {
      object.add("\"" + key + "\": null");
      return "-";
    }
    BigDecimal exact = BigDecimal.valueOf(figure.getAsDouble()).stripTrailingZeros();
    BigDecimal rounded = exact.scale() <= 0 ? exact : exact.round(DIGITS).stripTrailingZeros();
    object.add("\"" + key + "\": " + rounded.toPlainString());
    return String.format(Locale.ROOT, "%,." + Math.max(0, rounded.scale()) + "f", rounded);
  }

  /** Ends the results. */
  public void finish() {
    if (json) {
      System.out.println(object);
    }
  }
}
