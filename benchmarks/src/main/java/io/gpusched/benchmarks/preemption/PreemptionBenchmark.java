package io.gpusched.benchmarks.preemption;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.release.Comparison;
import java.io.IOException;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/**
 * What a preemption plan and a release cost as the cluster grows, and an idle call as the queue
 * grows.
 */
@Command(name = "benchmarks/run preemption", mixinStandardHelpOptions = true)
public final class PreemptionBenchmark implements Callable<Integer> {
  @Mixin private Comparison comparison = new Comparison();

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new PreemptionBenchmark(), args);
  }

  @Override
  public Integer call() throws IOException, InterruptedException {
    comparison.run(
        Stream.of(Growth.values())
            .map(growth -> new Comparison.Case(growth.key, growth.words, growth))
            .toList());
    return 0;
  }
}
