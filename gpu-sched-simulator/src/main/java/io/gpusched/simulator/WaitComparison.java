package io.gpusched.simulator;

import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * The waits of one run beside those that were recorded, or beside those of another run. Only jobs
 * that have a wait on both sides count. Immutable.
 */
public final class WaitComparison {
  /** The waits of the same jobs on both sides. */
  public static final class Group {
    private final Waits before = new Waits();
    private final Waits after = new Waits();
    private int shorter;
    private int longer;

    private Group() {}

    private void add(Duration waitBefore, Duration waitAfter) {
      before.add(waitBefore);
      after.add(waitAfter);
      shorter += waitAfter.compareTo(waitBefore) < 0 ? 1 : 0;
      longer += waitAfter.compareTo(waitBefore) > 0 ? 1 : 0;
    }

    private void finish() {
      before.finish();
      after.finish();
    }

    /** Returns the number of jobs. */
    public int jobs() {
      return before.count();
    }

    /** Returns the waits that were recorded, or those of the run that is compared with. */
    public Waits before() {
      return before;
    }

    /** Returns the waits of the run in question. */
    public Waits after() {
      return after;
    }

    /** Returns how many jobs wait less than before. */
    public int shorter() {
      return shorter;
    }

    /** Returns how many jobs wait more than before. */
    public int longer() {
      return longer;
    }

    @Override
    public String toString() {
      return "%d jobs, mean wait %s before and %s after"
          .formatted(jobs(), before.mean(), after.mean());
    }
  }

  /** With more of the work missing than this, the rest had a much emptier cluster. */
  private static final double MOST_MISSING_PERCENT = 1;

  private final Tallies<Group> groups;
  private final double missingPercent;

  private WaitComparison(
      ClusterTrace trace, Function<TraceJob, Optional<Duration>> before, ReplayResult after) {
    groups = new Tallies<>(trace.nodes(), Group::new);
    double gpuTime = 0;
    double missingGpuTime = 0;
    for (TraceJob job : trace.jobs()) {
      Optional<Duration> old = before.apply(job);
      Optional<Duration> now = after.waitOf(job.workload().id());
      if (old.isPresent() && now.isPresent()) {
        groups.count(job.workload(), group -> group.add(old.get(), now.get()));
      }
      if (old.isPresent()) {
        double used =
            (double) job.workload().gpuMillis()
                * (double) job.duration().orElse(Duration.ZERO).toMillis();
        gpuTime += used;
        missingGpuTime += now.isEmpty() ? used : 0;
      }
    }
    missingPercent = gpuTime == 0 ? 0 : 100 * missingGpuTime / gpuTime;
    groups.forEach(Group::finish);
  }

  /**
   * Compares a timed run of a trace with its jobs' {@linkplain TraceJob#recordedWait() recorded
   * waits}.
   */
  public static WaitComparison withRecorded(ClusterTrace trace, ReplayResult after) {
    return new WaitComparison(trace, TraceJob::recordedWait, after);
  }

  /** Compares two timed runs of the same trace. */
  public static WaitComparison between(
      ClusterTrace trace, ReplayResult before, ReplayResult after) {
    return new WaitComparison(trace, job -> before.waitOf(job.workload().id()), after);
  }

  /** Returns how much of the GPU time that was used before is of jobs that this run refused. */
  public double missingPercent() {
    return missingPercent;
  }

  /**
   * Returns whether at most 1% is {@linkplain #missingPercent() missing}. If not, shorter waits are
   * no gain, since the other jobs had the GPUs of the missing ones.
   */
  public boolean isFair() {
    return missingPercent <= MOST_MISSING_PERCENT;
  }

  /** Returns the waits of all the jobs that count. */
  public Group total() {
    return groups.total;
  }

  /** Returns the waits for each size, with the keys of {@link ReplayResult#bySize()}. */
  public Map<String, Group> bySize() {
    return Collections.unmodifiableMap(groups.bySize);
  }

  /**
   * Returns the waits for each choice of GPU models, with the keys of {@link
   * ReplayResult#byModel()}.
   */
  public Map<String, Group> byModel() {
    return Collections.unmodifiableMap(groups.byModel);
  }

  /** Returns the waits for each leaf, with the keys of {@link ReplayResult#byQueue()}. */
  public Map<String, Group> byQueue() {
    return Collections.unmodifiableMap(groups.byQueue);
  }

  /** Returns the waits for each user, with the keys of {@link ReplayResult#byUser()}. */
  public Map<String, Group> byUser() {
    return Collections.unmodifiableMap(groups.byUser);
  }

  @Override
  public String toString() {
    return total().toString();
  }
}
