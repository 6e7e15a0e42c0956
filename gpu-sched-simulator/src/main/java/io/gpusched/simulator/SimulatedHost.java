package io.gpusched.simulator;

import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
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

/** What both kinds of run share: it calls the scheduler, keeps count, and tells the listener. */
final class SimulatedHost {
  private final Scheduler scheduler;
  private final ReplayListener listener;
  private final GpuMeter meter;
  private final ReplayStats total = new ReplayStats();
  private final Map<String, ReplayStats> byQueue = new HashMap<>();
  private Instant now = Instant.EPOCH;
  private long schedulingNanos;

  SimulatedHost(
      Function<InstantSource, Scheduler> schedulers, ClusterTrace trace, ReplayListener listener) {
    this.listener = listener;
    scheduler = schedulers.apply(() -> now);
    meter = new GpuMeter(trace);
    if (!trace.queues().equals(QueueTree.automatic())) {
      scheduler.setQueues(trace.queues());
    }
    trace.nodes().forEach(scheduler::putNode);
    trace.jobs().forEach(job -> count(job.workload(), ReplayStats::addJob));
  }

  void moveTo(Duration time) {
    now = Instant.EPOCH.plus(time);
  }

  Optional<Duration> nextWakeUp() {
    return timed(scheduler::nextWakeUp).map(time -> Duration.between(Instant.EPOCH, time));
  }

  void submit(Duration time, Workload workload) {
    timed(() -> scheduler.submit(workload));
    listener.onSubmitted(time, workload);
  }

  List<Decision> schedule() {
    return timed(scheduler::schedule);
  }

  void withdraw(Workload workload) {
    timed(() -> scheduler.withdraw(workload.id()));
  }

  void started(Duration time, Decision.Allocated start, Duration wait, boolean first) {
    meter.add(start.allocation());
    count(start.workload(), stats -> stats.addStart(wait, first, start.isBackfill()));
    listener.onDecision(time, start);
  }

  /** Passes on a decision that is not a start. */
  void decided(Duration time, Decision decision) {
    if (decision instanceof Decision.Preempted) {
      count(decision.workload(), ReplayStats::addPreemption);
    }
    listener.onDecision(time, decision);
  }

  void release(Duration time, Allocation allocation, boolean finished) {
    timed(() -> scheduler.release(allocation.id()));
    double gpus = meter.remove(allocation);
    if (!finished) {
      double seconds = seconds(Duration.between(allocation.startedAt(), now));
      count(allocation.workload(), stats -> stats.addLostGpuSeconds(gpus * seconds));
    }
    listener.onReleased(time, allocation, finished);
  }

  void refuse(Duration time, Workload workload) {
    count(workload, ReplayStats::addRefusal);
    listener.onRefused(time, workload, () -> scheduler.explain(workload.id()));
  }

  void progress(Duration time, int done) {
    listener.onProgress(time, gpuAllocationPercent(), done);
  }

  double gpuAllocationPercent() {
    return meter.percent();
  }

  ReplayResult result(Duration endTime, double gpuAllocationPercent) {
    return new ReplayResult(
        total, byQueue, gpuAllocationPercent, endTime, Duration.ofNanos(schedulingNanos));
  }

  static double seconds(Duration time) {
    return time.toSeconds() + time.toNanosPart() / 1e9;
  }

  private void count(Workload workload, Consumer<ReplayStats> change) {
    change.accept(total);
    change.accept(byQueue.computeIfAbsent(workload.queue(), queue -> new ReplayStats()));
  }

  private <T> T timed(Supplier<T> call) {
    long start = System.nanoTime();
    T result = call.get();
    schedulingNanos += System.nanoTime() - start;
    return result;
  }
}
