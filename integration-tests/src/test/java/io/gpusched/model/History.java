package io.gpusched.model;

import io.gpusched.workload.AllocationId;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** When things happened that a scheduler's timers count from. */
final class History {
  /** The furthest that the clock has been. No timer counts from later than this. */
  Instant latest = Instant.EPOCH;

  final Map<String, Instant> enteredAt = new HashMap<>();
  final Map<String, Instant> launchFailedAt = new HashMap<>();
  final Map<AllocationId, Instant> stopFailedAt = new HashMap<>();

  /**
   * Those that waited through a round in which others got room. A start of theirs may have been
   * taken back unseen, which counts as having been preempted.
   */
  final Set<String> contested = new HashSet<>();

  /** Returns whether {@code time} has surely passed since an event, or there was no such event. */
  static <K> boolean isPast(Map<K, Instant> events, K key, Duration time, Instant now) {
    return time.isZero() || !events.containsKey(key) || !now.isBefore(events.get(key).plus(time));
  }
}
