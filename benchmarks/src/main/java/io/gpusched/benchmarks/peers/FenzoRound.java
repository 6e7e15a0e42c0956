package io.gpusched.benchmarks.peers;

import com.netflix.fenzo.TaskScheduler;
import com.netflix.fenzo.VMAssignmentResult;
import com.netflix.fenzo.VirtualMachineLease;
import com.netflix.fenzo.plugins.BinPackingFitnessCalculators;
import io.gpusched.benchmarks.trace.PodTrace;
import java.util.ArrayList;
import java.util.List;

/**
 * Netflix Fenzo, given every pod in one batch, with its own bin packer and GPUs as a scalar
 * resource. It evaluates hosts on as many threads as there are cores.
 */
public final class FenzoRound implements Round {
  static final String GPU = "gpu";

  private final TaskScheduler scheduler;
  private final List<FenzoTask> tasks;

  private FenzoRound(PodTrace trace, boolean firstIsGoodEnough) {
    scheduler =
        new TaskScheduler.Builder()
            .withFitnessCalculator(BinPackingFitnessCalculators.cpuMemBinPacker)
            .withFitnessGoodEnoughFunction(fitness -> firstIsGoodEnough)
            .withLeaseOfferExpirySecs(1_000_000)
            .withLeaseRejectAction(lease -> {})
            .withMaxOffersToReject(0)
            .disableShortfallEvaluation()
            .build();
    List<VirtualMachineLease> leases = new ArrayList<>();
    trace.machines().forEach(machine -> leases.add(new FenzoLease(machine)));
    scheduler.scheduleOnce(List.of(), leases);
    tasks = trace.pods().stream().map(FenzoTask::new).toList();
  }

  /** Fenzo scoring every host for every pod. */
  public static Round allHosts(PodTrace trace) {
    return new FenzoRound(trace, false);
  }

  /** Fenzo stopping at the first host that fits. */
  public static Round firstFit(PodTrace trace) {
    return new FenzoRound(trace, true);
  }

  @Override
  public int place() {
    int placed = 0;
    for (VMAssignmentResult host :
        scheduler.scheduleOnce(tasks, List.of()).getResultMap().values()) {
      placed += host.getTasksAssigned().size();
    }
    return placed;
  }

  @Override
  public void close() {
    scheduler.shutdown();
  }
}
