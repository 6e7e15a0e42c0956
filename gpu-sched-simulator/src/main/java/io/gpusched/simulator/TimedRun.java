package io.gpusched.simulator;

import static java.util.Objects.requireNonNull;

import io.gpusched.scheduler.Decision;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run of a trace in time. */
final class TimedRun {
  /** A job on its way through the run. */
  private static final class Progress {
    final int row;
    final TraceJob job;
    Workload workload;
    boolean startedBefore;
    Duration arrivedAt;
    @Nullable Allocation allocation;

    Progress(int row, TraceJob job) {
      this.row = row;
      this.job = job;
      workload = job.workload();
      arrivedAt = job.submitTime();
    }
  }

  /** The end of one allocation, which is void if that allocation has ended in another way. */
  private record Ending(Duration time, Progress job, Allocation allocation, boolean finished) {
    boolean isVoid() {
      return job.allocation == null || !job.allocation.id().equals(allocation.id());
    }
  }

  private final SimulatedHost host;
  private final Duration grace;
  private final Map<String, Progress> unfinished = new LinkedHashMap<>();
  private final PriorityQueue<Progress> arrivals =
      new PriorityQueue<>(
          Comparator.comparing((Progress job) -> job.arrivedAt).thenComparingInt(job -> job.row));

  /** A victim that reaches its own end just as its grace runs out has finished. */
  private final PriorityQueue<Ending> endings =
      new PriorityQueue<>(
          Comparator.comparing(Ending::time)
              .thenComparingInt(ending -> ending.job.row)
              .thenComparing(ending -> !ending.finished));

  private int finished;

  TimedRun(SimulatedHost host, List<TraceJob> jobs, Duration grace) {
    this.host = host;
    this.grace = grace;
    for (TraceJob job : jobs) {
      Progress progress = new Progress(arrivals.size(), job);
      arrivals.add(progress);
      unfinished.put(job.workload().id(), progress);
    }
  }

  ReplayResult run() {
    Duration start = arrivals.isEmpty() ? Duration.ZERO : arrivals.element().arrivedAt;
    Duration end = start;
    double percentSeconds = 0;
    for (Optional<Duration> next = Optional.of(start); next.isPresent(); ) {
      Duration now = next.get();
      double percentBefore = host.gpuAllocationPercent();
      host.moveTo(now);
      if (release(now) + submit(now) + schedule(now) > 0) {
        percentSeconds += percentBefore * SimulatedHost.seconds(now.minus(end));
        end = now;
        host.progress(now, finished);
      }
      next = instantAfter(now);
    }
    for (Progress job : unfinished.values()) {
      if (job.allocation == null) {
        host.refuse(end, job.workload);
      }
    }
    double span = SimulatedHost.seconds(end.minus(start));
    return host.result(end, span > 0 ? percentSeconds / span : host.gpuAllocationPercent());
  }

  /** The same instant comes again if a job or a grace of no length began in it. */
  private Optional<Duration> instantAfter(Duration now) {
    while (!endings.isEmpty() && endings.element().isVoid()) {
      endings.remove();
    }
    return Stream.of(
            Optional.ofNullable(endings.peek()).map(Ending::time),
            Optional.ofNullable(arrivals.peek()).map(job -> job.arrivedAt),
            host.nextWakeUp().filter(time -> time.compareTo(now) > 0))
        .flatMap(Optional::stream)
        .min(Comparator.naturalOrder());
  }

  private int release(Duration now) {
    int count = 0;
    while (!endings.isEmpty() && endings.element().time.equals(now)) {
      Ending ending = endings.remove();
      if (!ending.isVoid()) {
        end(ending);
        count++;
      }
    }
    return count;
  }

  private void end(Ending ending) {
    Progress job = ending.job;
    job.allocation = null;
    host.release(ending.time, ending.allocation, ending.finished);
    if (ending.finished) {
      unfinished.remove(job.workload.id());
      finished++;
    } else {
      job.workload = job.workload.toBuilder().preemptedBefore(true).build();
      job.arrivedAt = ending.time;
      arrivals.add(job);
    }
  }

  private int submit(Duration now) {
    int count = 0;
    for (; !arrivals.isEmpty() && arrivals.element().arrivedAt.equals(now); count++) {
      host.submit(now, arrivals.remove().workload);
    }
    return count;
  }

  private int schedule(Duration now) {
    List<Decision> decisions = host.schedule();
    for (Decision decision : decisions) {
      if (decision instanceof Decision.Allocated start) {
        start(now, start);
      } else {
        if (decision instanceof Decision.Preempted stop) {
          endings.add(new Ending(now.plus(grace), jobOf(stop), stop.allocation(), false));
        }
        host.decided(now, decision);
      }
    }
    return decisions.size();
  }

  private void start(Duration now, Decision.Allocated start) {
    Progress job = jobOf(start);
    job.allocation = start.allocation();
    runtime(job.job)
        .ifPresent(time -> endings.add(new Ending(now.plus(time), job, start.allocation(), true)));
    host.started(now, start, now.minus(job.arrivedAt), !job.startedBefore);
    job.startedBefore = true;
  }

  /** Returns the shorter of the duration and the time limit. */
  private static Optional<Duration> runtime(TraceJob job) {
    Optional<Duration> limit = job.workload().timeLimit();
    return job.duration()
        .filter(own -> limit.isEmpty() || own.compareTo(limit.get()) < 0)
        .or(() -> limit);
  }

  private Progress jobOf(Decision decision) {
    return requireNonNull(unfinished.get(decision.workload().id()), "a job of this trace");
  }
}
