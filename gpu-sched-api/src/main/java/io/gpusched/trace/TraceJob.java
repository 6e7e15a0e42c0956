package io.gpusched.trace;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A workload in a {@link ClusterTrace}, with when it arrives and how long it runs. Immutable. */
public final class TraceJob {
  private static final Duration LONGEST = Duration.ofDays(365_250);

  private final Workload workload;
  private final Duration submitTime;
  private final Optional<Duration> duration;
  private final Optional<Duration> recordedWait;

  private TraceJob(
      Workload workload,
      Duration submitTime,
      Optional<Duration> duration,
      Optional<Duration> recordedWait) {
    this.workload = requireNonNull(workload, "workload");
    this.submitTime = submitTime;
    this.duration = duration;
    this.recordedWait = recordedWait;
  }

  /** Returns a job that arrives at time zero and never ends by itself. */
  public static TraceJob of(Workload workload) {
    return new TraceJob(workload, Duration.ZERO, Optional.empty(), Optional.empty());
  }

  /** Returns this job with another {@link #submitTime()}, of zero to 1000 years. */
  public TraceJob submittedAt(Duration time) {
    return new TraceJob(workload, inRange("submit time", time), duration, recordedWait);
  }

  /** Returns this job with another {@link #duration()}, of zero to 1000 years. */
  public TraceJob lasting(Duration duration) {
    return new TraceJob(
        workload, submitTime, Optional.of(inRange("duration", duration)), recordedWait);
  }

  /** Returns this job with a {@link #recordedWait()}, of zero to 1000 years. */
  public TraceJob withRecordedWait(Duration wait) {
    return new TraceJob(
        workload, submitTime, duration, Optional.of(inRange("recorded wait", wait)));
  }

  /** Returns what is submitted. */
  public Workload workload() {
    return workload;
  }

  /** Returns when it arrives, counted from the replay's time zero. */
  public Duration submitTime() {
    return submitTime;
  }

  /** Returns how long it runs if nothing stops it, or empty if for ever. No scheduler sees this. */
  public Optional<Duration> duration() {
    return duration;
  }

  /**
   * Returns how long it waited on the cluster that the trace is from, if that is known. It is only
   * compared with, and no scheduler sees it.
   */
  public Optional<Duration> recordedWait() {
    return recordedWait;
  }

  private static Duration inRange(String field, Duration value) {
    if (value.isNegative() || value.compareTo(LONGEST) > 0) {
      throw Checks.invalid(field, "from zero to 1000 years", value);
    }
    return value;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof TraceJob that
        && workload.equals(that.workload)
        && submitTime.equals(that.submitTime)
        && duration.equals(that.duration)
        && recordedWait.equals(that.recordedWait);
  }

  @Override
  public int hashCode() {
    return workload.hashCode();
  }

  @Override
  public String toString() {
    return "Job[%s at %s%s]"
        .formatted(workload, submitTime, duration.map(time -> " for " + time).orElse(""));
  }
}
