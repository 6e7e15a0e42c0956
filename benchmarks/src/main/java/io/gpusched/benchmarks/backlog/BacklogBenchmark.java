package io.gpusched.benchmarks.backlog;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Comparison;
import io.gpusched.benchmarks.release.Comparison.Case;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** What events, waiters and restores cost as a full cluster and its backlog grow. */
@Command(name = "benchmarks/run backlog", mixinStandardHelpOptions = true)
public final class BacklogBenchmark implements Callable<Integer> {
  @Mixin private Comparison comparison = new Comparison();

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new BacklogBenchmark(), args);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    List<Case> cases = new ArrayList<>();
    for (int victimPercent : new int[] {10, 100}) {
      for (Event event : Event.values()) {
        cases.add(
            new Case(
                event.key + (victimPercent == 100 ? "AllVictims" : ""),
                "microseconds for %s, with a possible victim on %d%% of the nodes"
                    .formatted(event.words, victimPercent),
                new EventCost(event, victimPercent, false)));
      }
    }
    for (Event event : Event.values()) {
      cases.add(
          new Case(
              event.key + "Shared",
              "microseconds for %s, with 1,000 queues and 10,000 users".formatted(event.words),
              new EventCost(event, 10, true)));
    }
    cases.add(new Case("heap", "bytes for each waiter, beyond its Workload", new WaiterHeap()));
    cases.add(
        new Case(
            "restore",
            "milliseconds to restore allocations under a backlog, with one schedule() at the end",
            new RestoreCost(false)));
    cases.add(
        new Case(
            "restoreEach",
            "milliseconds to restore allocations under a backlog, with a schedule() after each",
            new RestoreCost(true)));
    comparison.run(cases);
    return 0;
  }
}
