package io.gpusched.simulator;

import static java.util.Objects.requireNonNull;

import io.gpusched.scheduler.Decision;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What both kinds of run share: it calls the scheduler, keeps count, and tells the listener. */
final class SimulatedHost {
  private final Subject scheduler;
  private final ReplayListener listener;
  private final GpuMeter meter;
  private final Tallies<ReplayStats> tallies;
  private final Map<String, Duration> waits = new HashMap<>();
  private Instant now = Instant.EPOCH;
  private long schedulingNanos;

  SimulatedHost(
      Function<InstantSource, Subject> schedulers, ClusterTrace trace, ReplayListener listener) {
    this.listener = listener;
    scheduler = schedulers.apply(() -> now);
    tallies = new Tallies<>(trace.nodes(), ReplayStats::new);
    meter = new GpuMeter(trace);
    trace.jobs().forEach(job -> count(job.workload(), ReplayStats::addJob));
  }

  void moveTo(Duration time) {
    now = Instant.EPOCH.plus(time);
  }

  Optional<Duration> nextWakeUp() {
    return timed(scheduler::nextWakeUp).map(time -> Duration.between(Instant.EPOCH, time));
  }

  void submit(Duration time, Workload workload) {
    time(() -> scheduler.submit(workload));
    listener.onSubmitted(time, workload);
  }

  List<Decision> schedule() {
    return timed(scheduler::schedule);
  }

  void withdraw(Workload workload) {
    time(() -> scheduler.withdraw(workload));
  }

  void checkpoint(Allocation allocation) {
    time(() -> scheduler.checkpoint(allocation.id()));
  }

  void started(Duration time, Decision.Allocated start, boolean first) {
    meter.add(start.allocation(), start.allocation().assignments(), time);
    count(
        start.workload(),
        stats -> stats.addStart(first, start.isBackfill(), start.isProvisional()));
    listener.onDecision(time, start);
  }

  /** Passes on a decision that is not a start. */
  void decided(Duration time, Decision decision) {
    if (decision instanceof Decision.Preempted) {
      count(decision.workload(), ReplayStats::addPreemption);
    } else if (decision instanceof Decision.Grown growth) {
      meter.add(growth.allocation(), growth.added(), time);
    }
    listener.onDecision(time, decision);
  }

  /** Releases a job that has finished or was stopped, and of whose run a part was of use. */
  void release(Duration time, Allocation allocation, boolean finished, double usefulPart) {
    time(() -> scheduler.release(allocation.id()));
    countRun(time, allocation, usefulPart);
    listener.onReleased(time, allocation, finished);
  }

  /** Releases the replicas that were told to stop by a time, and returns what is left. */
  Allocation releaseReplicas(Duration time, Allocation allocation, Duration toldBy) {
    Map<Boolean, List<Assignment>> byLeaving =
        allocation.assignments().stream()
            .collect(
                Collectors.partitioningBy(
                    place ->
                        !allocation
                            .stoppingReplicas()
                            .getOrDefault(place.replica(), Instant.MAX)
                            .isAfter(Instant.EPOCH.plus(toldBy))));
    List<Assignment> leaving = requireNonNull(byLeaving.get(true));
    Allocation rest =
        allocation.toBuilder().assignments(requireNonNull(byLeaving.get(false))).build();
    leaving.forEach(place -> time(() -> scheduler.release(allocation.id(), place.replica())));
    meter.remove(allocation, leaving, time);
    listener.onReplicasReleased(time, rest, leaving);
    return rest;
  }

  /** Counts the run so far of a job that never ends. */
  void runsOn(Duration time, Allocation allocation) {
    countRun(time, allocation, 1);
  }

  private void countRun(Duration time, Allocation allocation, double usefulPart) {
    double gpuSeconds = meter.end(allocation, time);
    double useful = gpuSeconds * usefulPart;
    count(allocation.workload(), stats -> stats.addGpuSeconds(useful, gpuSeconds - useful));
  }

  void waited(Workload workload, Duration wait) {
    waits.put(workload.id(), wait);
    count(workload, stats -> stats.addWait(wait));
  }

  void refuse(Duration time, Workload workload) {
    count(workload, ReplayStats::addRefusal);
    listener.onRefused(time, workload, () -> scheduler.explain(workload));
  }

  void progress(Duration time, int done) {
    listener.onProgress(time, gpuAllocationPercent(), done);
  }

  double gpuAllocationPercent() {
    return meter.percent();
  }

  ReplayResult result(Duration endTime, double gpuAllocationPercent) {
    return new ReplayResult(
        tallies, waits, gpuAllocationPercent, endTime, Duration.ofNanos(schedulingNanos));
  }

  static double seconds(Duration time) {
    return time.toSeconds() + time.toNanosPart() / 1e9;
  }

  private void count(Workload workload, Consumer<ReplayStats> change) {
    tallies.count(workload, change);
  }

  private void time(Runnable call) {
    long start = System.nanoTime();
    call.run();
    schedulingNanos += System.nanoTime() - start;
  }

  private <T> T timed(Supplier<T> call) {
    long start = System.nanoTime();
    T result = call.get();
    schedulingNanos += System.nanoTime() - start;
    return result;
  }
}
