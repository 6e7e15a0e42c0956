package io.gpusched.cli.report;

import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * Keeps a long list usable: its start is shown, more opens on a click, and the rest is left out.
 */
final class Folds {
  private static final int SHOWN = 12;

  private Folds() {}

  /** Returns the part that is shown, and then the part that is folded if there is one. */
  static <T> List<Map<String, Object>> of(
      List<T> items, int most, String noun, Function<List<T>, List<?>> model) {
    List<T> kept = items.stream().limit(most).toList();
    if (kept.size() <= SHOWN) {
      return List.of(Map.of("folded", false, "items", model.apply(kept)));
    }
    String label =
        "Show "
            + Figures.count(kept.size() - SHOWN, "more " + noun)
            + (items.size() > most ? ", of " + Figures.count(items.size()) + " in all" : "");
    return List.of(
        Map.of("folded", false, "items", model.apply(kept.subList(0, SHOWN))),
        Map.of(
            "folded",
            true,
            "label",
            label,
            "items",
            model.apply(kept.subList(SHOWN, kept.size()))));
  }
}
