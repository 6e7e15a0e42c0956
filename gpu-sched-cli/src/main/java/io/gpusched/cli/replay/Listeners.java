package io.gpusched.cli.replay;

import com.google.common.base.Suppliers;
import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.testkit.SimulationListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;

/** Tells several listeners. A refusal is explained at most once. */
record Listeners(List<SimulationListener> all, Explanations explanations)
    implements SimulationListener {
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
  public void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {
    Supplier<Explanation> once = Suppliers.memoize(() -> explanations.of(workload, why));
    all.forEach(listener -> listener.onRefused(time, workload, once));
  }

  @Override
  public void onProgress(Duration time, double gpuAllocationPercent, int done) {
    all.forEach(listener -> listener.onProgress(time, gpuAllocationPercent, done));
  }
}
