package io.gpusched.cli.report;

import java.util.function.Function;
import java.util.List;
import java.util.Map;

import io.gpusched.simulator.outcome.Outcome;
/** Keeps a long list usable: its start is shown, more opens on a click, and the rest is left out. */
final class Folds {
  private static final int SHOWN = 12;

  private Folds() {}

  /** Returns the part that is shown, and then the part that is folded if there is one. */
  static <T> List<Map<String, Object>> of(List<T> items, int most, String noun, Function<T, Object> model) {
    List<Object> models = items.stream().limit(most).map(model).toList();
    if (models.size() <= SHOWN) {
      return List.of(Map.of("folded", false, "items", models));
    }
    String label =
        "Show "
            + Figures.count(models.size() - SHOWN, "more " + noun)
            + (items.size() > most ? ", of " + Figures.count(items.size()) + " in all" : "");
    return List.of(
        Map.of("folded", false, "items", models.subList(0, SHOWN)),
        Map.of("folded", true, "label", label, "items", models.subList(SHOWN, models.size())));
  }
}
