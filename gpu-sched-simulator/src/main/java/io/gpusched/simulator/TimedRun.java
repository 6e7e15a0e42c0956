package io.gpusched.simulator;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toCollection;

import io.gpusched.scheduler.Decision;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** One run of a trace in time. */
final class TimedRun {
  /** A job on its way through the run. */
  private static final class Progress {
    final int row;
    final TraceJob job;
    Workload workload;
    boolean startedBefore;

    /**
     * The work that checkpoints have kept from earlier runs, and will keep from this one if it is
     * stopped.
     */
    Duration kept = Duration.ZERO;

    Duration saved = Duration.ZERO;
    @Nullable Attempt attempt;

    /** The end that it is heading for by itself, which a change of its size replaces. */
    @Nullable Ending finish;

    boolean isMoving;

    Progress(int row, TraceJob job) {
      this.row = row;
      this.job = job;
      workload = job.workload();
    }

    /**
     * Returns all its time so far but the work that it keeps, so running small counts as waiting.
     */
    Duration waitUntil(Duration time, Attempt last) {
      Duration work = kept.plus(last.workBy(time));
      return time.minus(job.submitTime()).minus(earlier(work, job.duration().orElse(null)));
    }
  }

  /** What ends, in the order in which those of one job and time are taken. */
  private enum End {
    /** A victim that reaches its own end just as its grace runs out has finished. */
    FINISHED,
    STOPPED,
    SHRUNK
  }

  /**
   * The end of one attempt or of its stopping replicas, which is void if that has come in another
   * way. What it is sorted by is in its own fields, so that a large heap of them stays quick.
   */
  private record Ending(long seconds, int nanos, int row, End end, Progress job, Attempt attempt)
      implements Comparable<Ending> {
    Ending(Duration time, Progress job, End end) {
      this(time.getSeconds(), time.getNano(), job.row, end, job, requireNonNull(job.attempt));
    }

    Duration time() {
      return Duration.ofSeconds(seconds, nanos);
    }

    boolean isVoid() {
      return !attempt.equals(job.attempt) || (end == End.FINISHED && !equals(job.finish));
    }

    @Override
    public int compareTo(Ending other) {
      if (seconds != other.seconds) {
        return Long.compare(seconds, other.seconds);
      }
      if (nanos != other.nanos) {
        return Integer.compare(nanos, other.nanos);
      }
      return row != other.row ? Integer.compare(row, other.row) : end.compareTo(other.end);
    }
  }

  private final SimulatedHost host;
  private final Duration grace;
  private final Checkpoints checkpoints;
  private final Map<String, Progress> unfinished = new LinkedHashMap<>();

  /** The jobs that are yet to come for the first time, in order. */
  private final Queue<Progress> arrivals;

  /** The jobs that come at this instant, victims among them, in the trace's order. */
  private final Queue<Progress> due = new PriorityQueue<>(Comparator.comparingInt(job -> job.row));

  private final Queue<Ending> endings = new PriorityQueue<>();
  private int finished;

  TimedRun(SimulatedHost host, List<TraceJob> jobs, Duration grace, Duration checkpointEvery) {
    checkpoints = new Checkpoints(checkpointEvery);
    this.host = host;
    this.grace = grace;
    jobs.forEach(job -> unfinished.put(job.workload().id(), new Progress(unfinished.size(), job)));
    arrivals =
        unfinished.values().stream()
            .sorted(Comparator.comparing(job -> job.job.submitTime()))
            .collect(toCollection(ArrayDeque::new));
  }

  ReplayResult run() {
    Duration start = arrivals.isEmpty() ? Duration.ZERO : arrivals.element().job.submitTime();
    Duration end = start;
    double percentSeconds = 0;
    for (Optional<Duration> next = Optional.of(start); next.isPresent(); ) {
      Duration now = next.get();
      double percentBefore = host.gpuAllocationPercent();
      checkpoints.catchUp(now, host);
      host.moveTo(now);
      if (release(now) + submit(now) + schedule(now) > 0) {
        percentSeconds += percentBefore * SimulatedHost.seconds(now.minus(end));
        end = now;
        host.progress(now, finished);
      }
      next = instantAfter(now);
    }
    double percentAtEnd = host.gpuAllocationPercent();
    for (Progress job : unfinished.values()) {
      if (job.attempt == null) {
        host.refuse(end, job.workload);
      } else {
        host.waited(job.workload, job.waitUntil(end, job.attempt));
        host.runsOn(end, job.attempt.allocation());
      }
    }
    double span = SimulatedHost.seconds(end.minus(start));
    return host.result(end, span > 0 ? percentSeconds / span : percentAtEnd);
  }

  /** The same instant comes again if a job or a grace of no length began in it. */
  private Optional<Duration> instantAfter(Duration now) {
    while (!endings.isEmpty() && endings.element().isVoid()) {
      endings.remove();
    }
    Duration next = host.nextWakeUp().filter(time -> time.compareTo(now) > 0).orElse(null);
    if (!endings.isEmpty()) {
      next = earlier(endings.element().time(), next);
    }
    if (!arrivals.isEmpty()) {
      next = earlier(arrivals.element().job.submitTime(), next);
    }
    return Optional.ofNullable(next);
  }

  private static Duration earlier(Duration time, @Nullable Duration other) {
    return other == null || time.compareTo(other) < 0 ? time : other;
  }

  private int release(Duration now) {
    int count = 0;
    while (!endings.isEmpty() && endings.element().time().equals(now)) {
      Ending ending = endings.remove();
      if (!ending.isVoid()) {
        end(now, ending);
        count++;
      }
    }
    return count;
  }

  private void end(Duration now, Ending ending) {
    Progress job = ending.job;
    Attempt attempt = ending.attempt;
    if (ending.end == End.SHRUNK) {
      attempt.resize(now, host.releaseReplicas(now, attempt.allocation(), now.minus(grace)));
      return;
    }
    job.attempt = null;
    checkpoints.stopped(attempt.allocation());
    boolean isFinished = ending.end == End.FINISHED;
    double worked = SimulatedHost.seconds(attempt.workBy(now));
    host.release(
        now,
        attempt.allocation(),
        isFinished,
        isFinished ? 1 : worked == 0 ? 0 : SimulatedHost.seconds(job.saved) / worked);
    if (isFinished) {
      if (job.isMoving) {
        host.withdraw(job.workload);
      }
      host.waited(job.workload, job.waitUntil(now, attempt));
      unfinished.remove(job.workload.id());
      finished++;
    } else {
      job.workload =
          job.isMoving ? job.workload : job.workload.toBuilder().preemptedBefore(true).build();
      job.kept = job.kept.plus(job.saved);
      due.add(job);
    }
    job.isMoving = false;
  }

  private int submit(Duration now) {
    while (!arrivals.isEmpty() && arrivals.element().job.submitTime().equals(now)) {
      due.add(arrivals.remove());
    }
    int count = due.size();
    while (!due.isEmpty()) {
      host.submit(now, due.remove().workload);
    }
    return count;
  }

  /**
   * Returns how many jobs started or were stopped. A reservation may move on long after the last.
   */
  private int schedule(Duration now) {
    int count = 0;
    for (Decision decision : host.schedule()) {
      if (decision instanceof Decision.Allocated start) {
        start(now, start);
        count++;
        continue;
      }
      if (decision instanceof Decision.Preempted stop) {
        stop(now, stop);
        count++;
      } else if (decision instanceof Decision.Grown growth) {
        resize(now, jobOf(growth), growth.allocation());
        count++;
      } else if (decision instanceof Decision.Shrunk shrink) {
        resize(now, jobOf(shrink), shrink.allocation());
        endings.add(new Ending(now.plus(grace), jobOf(shrink), End.SHRUNK));
        count++;
      }
      host.decided(now, decision);
    }
    return count;
  }

  private void start(Duration now, Decision.Allocated start) {
    Progress job = jobOf(start);
    job.attempt = new Attempt(now, start.allocation());
    checkpoints.started(now, start.allocation());
    expectFinish(job);
    host.started(now, start, !job.startedBefore);
    job.startedBefore = true;
  }

  private void stop(Duration now, Decision.Preempted stop) {
    Progress job = jobOf(stop);
    Attempt attempt = requireNonNull(job.attempt);
    checkpoints.stopped(stop.allocation());
    job.saved =
        attempt.workBy(attempt.start().plus(checkpoints.savedOf(now.minus(attempt.start()))));
    job.isMoving = stop.isMove();
    endings.add(new Ending(now.plus(grace), job, End.STOPPED));
  }

  private void resize(Duration now, Progress job, Allocation changed) {
    requireNonNull(job.attempt).resize(now, changed);
    expectFinish(job);
  }

  /** A job ends once it has done the work that is left, or at its time limit. */
  private void expectFinish(Progress job) {
    Attempt attempt = requireNonNull(job.attempt);
    Duration limit = job.workload.timeLimit().map(attempt.start()::plus).orElse(null);
    Duration end =
        job.job
            .duration()
            .map(whole -> earlier(attempt.timeOf(whole.minus(job.kept)), limit))
            .orElse(limit);
    if (end != null) {
      job.finish = new Ending(end, job, End.FINISHED);
      endings.add(job.finish);
    }
  }

  private Progress jobOf(Decision decision) {
    return requireNonNull(unfinished.get(decision.workload().id()), "a job of this trace");
  }
}
