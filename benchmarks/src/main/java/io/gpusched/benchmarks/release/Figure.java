package io.gpusched.benchmarks.release;

import java.util.Optional;

/** One result of a probe, and the line that carries it from the probe's JVM. */
record Figure(String key, String label, double value) {
  private static final String MARK = "figure";

  /** Returns empty for any other line, such as one that a profiler prints. */
  static Optional<Figure> parse(String line) {
    String[] fields = line.split("\t", -1);
    return fields.length == 4 && fields[0].equals(MARK)
        ? Optional.of(new Figure(fields[1], fields[2], Double.parseDouble(fields[3])))
        : Optional.empty();
  }

  String toLine() {
    return String.join("\t", MARK, key, label, Double.toString(value));
  }
}
