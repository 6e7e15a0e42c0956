package io.gpusched.benchmarks.packing;

import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.trace.Openb;
import io.gpusched.core.Policies;
import io.gpusched.io.BadInputException;
import io.gpusched.trace.ClusterTrace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Fills the openb cluster with each workload, and prints a table beside the published results. */
@Command(name = "benchmarks/run packing", mixinStandardHelpOptions = true)
public final class PackingBenchmark implements Callable<Integer> {
  @Parameters(
      paramLabel = "DIR",
      description = "The openb files, and published.csv if you have it.")
  private Path folder = Path.of("");

  @Option(names = "--seeds", paramLabel = "N", description = "Fills to average. Default: 10.")
  private int seeds = 10;

  @Option(names = "--chart", paramLabel = "F.svg", description = "Also chart the default workload.")
  private @Nullable Path chartFile;

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new PackingBenchmark(), args);
  }

  @Override
  public Integer call() throws IOException {
    if (seeds < 1) {
      throw new BadInputException("--seeds must be at least 1, not " + seeds);
    }
    Openb openb = new Openb(folder);
    List<String> workloads = openb.workloads();
    Map<String, Published> published = Published.read(folder.resolve("published.csv"));
    System.out.println(
        "| Workload | At 130% | FGD | Best fit | `packed` | At 100% | FGD | Refused by 90% |");
    System.out.println("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (String workload : workloads) {
      ClusterTrace trace = openb.read(workload);
      FillCurve ours = FillCurve.mean(trace, Policies.leastFragmentation(), seeds);
      Optional<Published> theirs = Optional.ofNullable(published.get(workload));
      System.out.printf(
          Locale.ROOT,
          "| %s | **%.2f** | %s | %s | %.2f | **%.2f** | %s | %.2f |%n",
          workload,
          ours.allocatedAt(130),
          cell(theirs, Published::fgdAt130),
          cell(theirs, Published::bestFitAt130),
          FillCurve.mean(trace, Policies.packed(), seeds).allocatedAt(130),
          ours.allocatedAt(100),
          cell(theirs, Published::fgdAt100),
          ours.refusedBy(90));
    }
    if (chartFile != null) {
      Files.writeString(chartFile, chart(openb.read("default"), published.get("default")));
    }
    return 0;
  }

  private static String cell(Optional<Published> result, Function<Published, Double> figure) {
    return result.map(figure).map(value -> String.format(Locale.ROOT, "%.2f", value)).orElse("");
  }

  private String chart(ClusterTrace trace, @Nullable Published published) {
    Chart chart =
        new Chart(
            "Filling the openb cluster with its default workload, mean of " + seeds + " seeds");
    draw(chart, trace, "least-fragmentation", "#0072b2");
    if (published != null) {
      chart.point("FGD, published", "#d55e00", 100, published.fgdAt100());
      chart.point("FGD, published", "#d55e00", 130, published.fgdAt130());
      chart.point("best fit, published", "#555", 130, published.bestFitAt130());
    }
    draw(chart, trace, "packed", "#009e73");
    draw(chart, trace, "first-fit", "#e69f00");
    draw(chart, trace, "balanced", "#cc79a7");
    return chart.toSvg();
  }

  private void draw(Chart chart, ClusterTrace trace, String policy, String colour) {
    chart.line(policy, colour, FillCurve.mean(trace, Policies.named(policy), seeds));
  }
}
