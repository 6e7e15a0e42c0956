package io.gpusched.simulator;

import io.gpusched.scheduler.Decision;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/** What both kinds of run share: it calls the scheduler, keeps count, and tells the listener. */
final class SimulatedHost {
  private final Subject scheduler;
  private final ReplayListener listener;
  private final GpuMeter meter;
  private final Tallies tallies = new Tallies();
  private Instant now = Instant.EPOCH;
  private long schedulingNanos;

  SimulatedHost(
      Function<InstantSource, Subject> schedulers, ClusterTrace trace, ReplayListener listener) {
    this.listener = listener;
    scheduler = schedulers.apply(() -> now);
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
    meter.add(start.allocation());
    count(
        start.workload(),
        stats -> stats.addStart(first, start.isBackfill(), start.isProvisional()));
    listener.onDecision(time, start);
  }

  /** Passes on a decision that is not a start. */
  void decided(Duration time, Decision decision) {
    if (decision instanceof Decision.Preempted) {
      count(decision.workload(), ReplayStats::addPreemption);
    }
    listener.onDecision(time, decision);
  }

  /** Releases a job that has finished, or else a victim that has saved some of its run. */
  void release(Duration time, Allocation allocation, boolean finished, Duration saved) {
    time(() -> scheduler.release(allocation.id()));
    double gpus = meter.remove(allocation);
    double ran = seconds(Duration.between(allocation.startedAt(), now));
    double useful = finished ? ran : seconds(saved);
    count(
        allocation.workload(), stats -> stats.addGpuSeconds(gpus * useful, gpus * (ran - useful)));
    listener.onReleased(time, allocation, finished);
  }

  /** Counts the run so far of a job that never ends. */
  void runsOn(Duration time, Allocation allocation) {
    double gpus = meter.remove(allocation);
    double ran = seconds(Duration.between(allocation.startedAt(), Instant.EPOCH.plus(time)));
    count(allocation.workload(), stats -> stats.addGpuSeconds(gpus * ran, 0));
  }

  void waited(Workload workload, Duration wait) {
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
        tallies, gpuAllocationPercent, endTime, Duration.ofNanos(schedulingNanos));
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
