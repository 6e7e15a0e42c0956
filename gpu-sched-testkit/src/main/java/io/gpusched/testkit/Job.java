package io.gpusched.testkit;

import static java.util.Objects.requireNonNull;

import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A workload in a {@link Trace}, with when it arrives and how long it runs. Immutable. */
public final class Job {
  private final Workload workload;
  private final Duration submitTime;
  private final Optional<Duration> duration;

  private Job(Workload workload, Duration submitTime, Optional<Duration> duration) {
    this.workload = requireNonNull(workload, "workload");
    this.submitTime = submitTime;
    this.duration = duration;
  }

  /** Returns a job that arrives at time zero and never ends by itself. */
  public static Job of(Workload workload) {
    return new Job(workload, Duration.ZERO, Optional.empty());
  }

  /** Returns this job with another {@link #submitTime()}, of zero to 1000 years. */
  public Job submittedAt(Duration time) {
    return new Job(workload, Arguments.duration("submit time", time), duration);
  }

  /** Returns this job with another {@link #duration()}, of zero to 1000 years. */
  public Job lasting(Duration duration) {
    return new Job(workload, submitTime, Optional.of(Arguments.duration("duration", duration)));
  }

  /** Returns what is submitted. */
  public Workload workload() {
    return workload;
  }

  /** Returns when it arrives, counted from the simulation's time zero. */
  public Duration submitTime() {
    return submitTime;
  }

  /** Returns how long it runs if nothing stops it, or empty if for ever. No scheduler sees this. */
  public Optional<Duration> duration() {
    return duration;
  }

  Job renamed(String id) {
    return new Job(workload.toBuilder().id(id).build(), submitTime, duration);
  }

  /** Returns the shorter of the duration and the time limit. */
  Optional<Duration> runtime() {
    Optional<Duration> limit = workload.timeLimit();
    return duration
        .filter(own -> limit.isEmpty() || own.compareTo(limit.get()) < 0)
        .or(() -> limit);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Job that
        && workload.equals(that.workload)
        && submitTime.equals(that.submitTime)
        && duration.equals(that.duration);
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
