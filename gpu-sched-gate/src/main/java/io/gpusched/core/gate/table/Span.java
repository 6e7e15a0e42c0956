package io.gpusched.core.gate.table;

import java.util.List;
import java.util.stream.IntStream;

/** Some words of a table as they were, by which another process can tell that they have changed. */
public record Span(int firstWord, List<Long> values) {
  /** As many as change in a slot while its client works. */
  private static final int WORDS = Layout.LEASED_BYTES + 1;

  static Span read(Words words, int first) {
    return new Span(first, IntStream.range(first, first + WORDS).mapToObj(words::get).toList());
  }
}
