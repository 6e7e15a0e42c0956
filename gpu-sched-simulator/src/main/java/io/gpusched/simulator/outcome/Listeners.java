package io.gpusched.simulator.outcome;

import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Tells several listeners. A refusal is explained at most once. */
record Listeners(List<ReplayListener> all, Explanations explanations) implements ReplayListener {
  @Override
  public void onSubmitted(Duration time, Workload workload) {
    all.forEach(listener -> listener.onSubmitted(time, workload));
  }

  @Override
  public void onDecision(Duration time, Decision decision) {
    all.forEach(listener -> listener.onDecision(time, decision));
  }

  @Override
  public void onReleased(Duration time, Allocation allocation, boolean finished) {
    all.forEach(listener -> listener.onReleased(time, allocation, finished));
  }

  @Override
  public void onReplicasReleased(Duration time, Allocation allocation, List<Assignment> replicas) {
    all.forEach(listener -> listener.onReplicasReleased(time, allocation, replicas));
  }

  @Override
  public void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {
    Map<String, Explanation> given = new HashMap<>();
    Supplier<Explanation> once =
        () -> given.computeIfAbsent(workload.id(), id -> explanations.of(workload, why));
    all.forEach(listener -> listener.onRefused(time, workload, once));
  }

  @Override
  public void onProgress(Duration time, double gpuAllocationPercent, int done) {
    all.forEach(listener -> listener.onProgress(time, gpuAllocationPercent, done));
  }
}
