package io.gpusched.io.slurm;

import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** Counts the rows of sacct's output that are not replayed. */
final class SkippedRows {
  enum Cause {
    JOB_STEP,
    STILL_PENDING,
    ENDED_BEFORE_STARTING,
    LISTED_TWICE,
    RUNAWAY_JOB,
    UNKNOWN_PARTITION,
    UNKNOWN_GRES,
    AMBIGUOUS_TEXT
  }

  private final Map<Cause, Integer> counts = new EnumMap<>(Cause.class);

  void add(Cause cause) {
    counts.merge(cause, 1, Integer::sum);
  }

  /** Returns the counts by names such as {@code job-step}. */
  Map<String, Integer> asMap() {
    Map<String, Integer> named = new LinkedHashMap<>();
    counts.forEach(
        (cause, count) ->
            named.put(cause.name().toLowerCase(Locale.ROOT).replace('_', '-'), count));
    return Collections.unmodifiableMap(named);
  }
}
