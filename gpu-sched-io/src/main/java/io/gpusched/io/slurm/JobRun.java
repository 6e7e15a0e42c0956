package io.gpusched.io.slurm;

import io.gpusched.io.text.Place;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * One run of a job. A job that was requeued or resized has a row, and so a run, for each time.
 *
 * @param id such as {@code 17}, {@code 17_3} in an array, or {@code 17+1} in a heterogeneous job
 * @param user empty if it is not known
 * @param arrival when nothing but the scheduler kept it from starting
 * @param elapsed how long it ran, or empty if it is still running and the file does not say
 */
record JobRun(
    Place place,
    String id,
    String user,
    String queue,
    Instant arrival,
    Instant start,
    Optional<Duration> elapsed,
    Optional<Duration> limit,
    JobShape shape) {

  /** Returns the id that the components of a heterogeneous job share. */
  String leaderId() {
    return id.contains("+") ? id.substring(0, id.indexOf('+')) : id;
  }

  /** Returns this and another component as one gang, if the same constraints suit both. */
  Optional<JobRun> with(JobRun other) {
    return shape
        .with(other.shape)
        .map(
            both ->
                new JobRun(
                    place,
                    leaderId(),
                    user,
                    queue,
                    later(arrival, other.arrival),
                    start,
                    elapsed.flatMap(one -> other.elapsed.map(two -> later(one, two))),
                    limit.flatMap(one -> other.limit.map(two -> later(one, two))),
                    both));
  }

  /**
   * Returns the job to replay.
   *
   * @param zero the time of the first arrival
   * @param last the last time in the file, until which a job without an end is known to have run
   */
  TraceJob toJob(String name, Instant zero, Instant last) {
    Duration duration = elapsed.orElse(Duration.between(start, last));
    Workload.Builder workload =
        Workload.builder(name)
            .queue(queue)
            .replicas(shape.replicas())
            .constraints(shape.constraints());
    if (!user.isEmpty()) {
      workload.user(user);
    }
    // Slurm lets a job run a little over its limit, and the replay must not cut that work off.
    limit.ifPresent(given -> workload.timeLimit(later(given, duration)));
    TraceJob job =
        TraceJob.of(workload.build())
            .submittedAt(Duration.between(zero, arrival))
            .lasting(duration);
    return start.isBefore(arrival) ? job : job.withRecordedWait(Duration.between(arrival, start));
  }

  private static <T extends Comparable<T>> T later(T one, T other) {
    return one.compareTo(other) >= 0 ? one : other;
  }
}
