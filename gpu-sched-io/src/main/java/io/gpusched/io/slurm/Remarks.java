package io.gpusched.io.slurm;

import static java.util.Objects.requireNonNull;

import io.gpusched.io.text.Names;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** Gathers warnings of the same kind into one, with their number and the first as an example. */
final class Remarks {
  private final Map<String, Integer> counts = new LinkedHashMap<>();
  private final Map<String, String> examples = new HashMap<>();

  void add(String kind, String example) {
    counts.merge(kind, 1, Integer::sum);
    examples.putIfAbsent(kind, example);
  }

  void report(Path file, Consumer<String> warnings) {
    counts.forEach(
        (kind, count) ->
            warnings.accept(
                String.format(
                    Locale.ROOT,
                    "%s: %s: %,d, such as %s",
                    file,
                    kind,
                    count,
                    Names.quote(requireNonNull(examples.get(kind))))));
  }
}
