package io.gpusched.testkit;

import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A workload in a {@link Trace}, with when it arrives and how long it runs. Immutable. */
public final class Job {
  final TraceJob job;

  Job(TraceJob job) {
    this.job = job;
  }

  /** Returns a job that arrives at time zero and never ends by itself. */
  public static Job of(Workload workload) {
    return new Job(TraceJob.of(workload));
  }

  /** Returns this job with another {@link #submitTime()}, of zero to 1000 years. */
  public Job submittedAt(Duration time) {
    return new Job(job.submittedAt(time));
  }

  /** Returns this job with another {@link #duration()}, of zero to 1000 years. */
  public Job lasting(Duration duration) {
    return new Job(job.lasting(duration));
  }

  /** Returns what is submitted. */
  public Workload workload() {
    return job.workload();
  }

  /** Returns when it arrives, counted from the simulation's time zero. */
  public Duration submitTime() {
    return job.submitTime();
  }

  /** Returns how long it runs if nothing stops it, or empty if for ever. No scheduler sees this. */
  public Optional<Duration> duration() {
    return job.duration();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Job that && job.equals(that.job);
  }

  @Override
  public int hashCode() {
    return job.hashCode();
  }

  @Override
  public String toString() {
    return job.toString();
  }
}
