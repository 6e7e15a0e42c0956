package io.gpusched.nvml.source;

import io.gpusched.nvml.binding.Driver;
import io.gpusched.nvml.binding.Handle;
import io.gpusched.nvml.binding.NvmlFailure;
import io.gpusched.nvml.binding.XidEvents;
import io.gpusched.nvml.binding.XidEvents.Xid;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Waits for the XIDs of whichever cards are working. Used by one thread at a time, as NVML demands,
 * except for {@link #warnings()}.
 */
final class XidWatch {
  private static final Logger log = LoggerFactory.getLogger(XidWatch.class);

  /** A wait cannot be interrupted, so this bounds how long closing a source takes. */
  private static final int WAIT_MILLIS = 100;

  private final Driver driver;
  private final Set<String> tried = new HashSet<>();
  private final Map<String, String> refusals = new HashMap<>();
  private @Nullable XidEvents events;
  private volatile List<String> warnings = List.of();

  XidWatch(Driver driver) {
    this.driver = driver;
  }

  /** Adds the cards that are new, or are back after a fault that may have undone their entry. */
  void follow(Map<String, Handle> working) {
    tried.retainAll(working.keySet());
    refusals.keySet().retainAll(working.keySet());
    while (!tried.containsAll(working.keySet())) {
      working.forEach(
          (id, card) -> {
            if (tried.add(id)) {
              add(id, card);
            }
          });
    }
    warnings =
        working.keySet().stream()
            .filter(refusals::containsKey)
            .map(id -> "XID errors of " + id + " are not watched: " + refusals.get(id))
            .toList();
  }

  private void add(String id, Handle card) {
    try {
      if (events == null) {
        events = driver.xidEvents();
      }
      events.add(id, card);
    } catch (NvmlFailure e) {
      refusals.put(id, e.getMessage());
      if (e.isUnexplained()) {
        // The set is now in an undefined state. The other cards move to a new one.
        close();
        tried.retainAll(refusals.keySet());
      }
    }
  }

  /** Waits a short while for an error. */
  Optional<Xid> next() {
    try {
      if (events != null) {
        return events.next(WAIT_MILLIS);
      }
    } catch (NvmlFailure e) {
      // A lost card fails every wait at once. Reading the cards finds out which.
      log.debug("Waiting for XIDs failed: {}", e.getMessage());
    }
    LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(WAIT_MILLIS));
    return Optional.empty();
  }

  /** Returns a sentence for each working card that cannot be watched. */
  List<String> warnings() {
    return warnings;
  }

  void close() {
    try (XidEvents closing = events) {
      events = null;
    } catch (NvmlFailure e) {
      log.debug("Freeing the event set failed: {}", e.getMessage());
    }
  }
}
