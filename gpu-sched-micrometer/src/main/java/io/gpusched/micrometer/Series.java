package io.gpusched.micrometer;

import io.micrometer.core.instrument.Tags;
import org.jspecify.annotations.Nullable;

/** One gauge or counter, whatever its value. */
record Series(
    String name, boolean isCounter, @Nullable String unit, String description, Tags tags) {
  static Series gauge(String name, String description) {
    return new Series("gpusched." + name, false, null, description, Tags.empty());
  }

  static Series counter(String name, String description) {
    return new Series("gpusched." + name, true, null, description, Tags.empty());
  }

  Series in(String baseUnit) {
    return new Series(name, isCounter, baseUnit, description, tags);
  }

  Series with(String... keysAndValues) {
    return new Series(name, isCounter, unit, description, tags.and(keysAndValues));
  }
}
