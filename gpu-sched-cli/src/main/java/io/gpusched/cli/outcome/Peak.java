package io.gpusched.cli.outcome;

import io.gpusched.scheduler.Decision;
import io.gpusched.testkit.SimulationListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What ran at the last moment when the most GPU was allocated. For a fill, that is its end. */
public final class Peak implements SimulationListener {
  private final Map<AllocationId, Allocation> atPeak = new LinkedHashMap<>();
  private Map<AllocationId, Allocation> startedSince = new LinkedHashMap<>();
  private final List<AllocationId> releasedSince = new ArrayList<>();
  private Duration time = Duration.ZERO;
  private double percent;

  @Override
  public void onDecision(Duration now, Decision decision) {
    if (decision instanceof Decision.Allocated start) {
      startedSince.put(start.allocation().id(), start.allocation());
    }
  }

  @Override
  public void onReleased(Duration now, Allocation allocation, boolean finished) {
    if (startedSince.remove(allocation.id()) == null) {
      releasedSince.add(allocation.id());
    }
  }

  @Override
  public void onProgress(Duration now, double gpuAllocationPercent, int done) {
    if (gpuAllocationPercent >= percent) {
      percent = gpuAllocationPercent;
      time = now;
      releasedSince.forEach(atPeak::remove);
      atPeak.putAll(startedSince);
      releasedSince.clear();
      startedSince = new LinkedHashMap<>();
    }
  }

  /** Returns when the peak was. */
  public Duration time() {
    return time;
  }

  /** Returns what ran then, in the order in which it started. */
  public Collection<Allocation> allocations() {
    return Collections.unmodifiableCollection(atPeak.values());
  }
}
