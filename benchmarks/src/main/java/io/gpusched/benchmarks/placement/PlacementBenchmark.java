package io.gpusched.benchmarks.placement;

import static java.util.Objects.requireNonNull;

import com.sun.management.ThreadMXBean;
import io.gpusched.benchmarks.Figures;
import io.gpusched.benchmarks.peers.FenzoRound;
import io.gpusched.benchmarks.peers.GpuSchedRound;
import io.gpusched.benchmarks.peers.YarnRound;
import io.gpusched.benchmarks.release.Comparison;
import io.gpusched.benchmarks.trace.GeneratedTrace;
import io.gpusched.benchmarks.trace.Openb;
import io.gpusched.benchmarks.trace.PodTrace;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/**
 * How fast pods are placed: beside the peers and the release, one by one, at scale and under churn.
 */
@Command(name = "benchmarks/run placement", mixinStandardHelpOptions = true)
public final class PlacementBenchmark implements Callable<Integer> {
  private static final int PODS = 5000;
  private static final Duration TURN = Duration.ofMillis(400);

  private enum Part {
    PEERS,
    DECISION,
    REQUESTS,
    CHURN,
    RELEASE,
    SCALE,
    HEAP
  }

  @Parameters(
      arity = "0..1",
      paramLabel = "DIR",
      defaultValue = "${env:OPENB_DIR}",
      description = "The openb files. Default: OPENB_DIR, or else a generated trace.")
  private @Nullable Path openb;

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Option(names = "--only", split = ",", description = "Some of: ${COMPLETION-CANDIDATES}.")
  private Set<Part> parts = EnumSet.allOf(Part.class);

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new PlacementBenchmark(), args);
  }

  static PodTrace trace(Optional<Path> openb) {
    return openb.map(folder -> new Openb(folder).defaultPods()).orElseGet(GeneratedTrace::create);
  }

  @Override
  public Integer call() throws IOException, InterruptedException, ReflectiveOperationException {
    Optional<Path> folder = Optional.ofNullable(openb);
    PodTrace whole = trace(folder);
    PodTrace trace = whole.first(PODS);
    Figures figures = new Figures(json);
    figures.note("trace", folder.isPresent() ? "openb" : "generated");
    figures.add("nodes", "nodes", trace.machines().size());
    figures.add("pods", "pods", trace.pods().size());
    for (Part part : parts) {
      switch (part) {
        case PEERS -> besidePeers(figures, trace.wholeGpus());
        case DECISION -> eachDecision(figures, trace);
        case REQUESTS -> otherRequests(figures, trace);
        case CHURN -> underChurn(figures, whole);
        case RELEASE -> ReleaseRace.run(figures, trace, whole, Comparison.releasedClassPath());
        case SCALE -> atScale(figures, trace);
        case HEAP -> {
          figures.heading("A million allocations, with the heap limited to 2 GiB");
          figures.add("millionAllocationsMib", "MiB in use", MillionAllocations.measure(folder));
        }
      }
    }
    figures.finish();
    return 0;
  }

  private static void besidePeers(Figures figures, PodTrace trace) {
    figures.heading("Placements a second, shares rounded up to whole GPUs");
    Race race = new Race();
    race.enter("fenzoAllHosts", 4, () -> FenzoRound.allHosts(trace));
    race.enter("fenzoFirstFit", 4, () -> FenzoRound.firstFit(trace));
    race.enter("yarn", 60, () -> new YarnRound(trace));
    for (Subject subject : Subject.values()) {
      race.enter(subject.key, 150, () -> new GpuSchedRound(subject.policy(), trace));
    }
    Map<String, Race.Result> results = race.run(5, TURN);
    results.forEach(
        (key, result) -> figures.add(key, key + ", " + result.placed() + " placed", result.rate()));
    addRatio(figures, results, "leastFragmentation", "fenzoAllHosts");
    addRatio(figures, results, "leastFragmentation", "yarn");
    addRatio(figures, results, "packed", "yarn");
  }

  private static void addRatio(
      Figures figures, Map<String, Race.Result> results, String ours, String peer) {
    figures.add(
        ours + "/" + peer, ours + " over " + peer, rate(results, ours) / rate(results, peer));
  }

  private static double rate(Map<String, Race.Result> results, String key) {
    return requireNonNull(results.get(key)).rate();
  }

  private static void eachDecision(Figures figures, PodTrace trace) {
    figures.heading("One decision, with the real shares");
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    for (Subject subject : Subject.values()) {
      double[] nanos =
          Stream.generate(() -> new GpuSchedRound(subject.policy(), trace).timeEach())
              .skip(50)
              .limit(20)
              .flatMapToDouble(Arrays::stream)
              .toArray();
      for (int percent : new int[] {50, 99}) {
        figures.add(
            subject.key + "P" + percent + "Micros",
            subject.label + ", p" + percent + " in microseconds",
            Figures.percentile(nanos, percent) / 1000);
      }
      GpuSchedRound round = new GpuSchedRound(subject.policy(), trace);
      long before = threads.getCurrentThreadAllocatedBytes();
      round.place();
      double bytes = (double) (threads.getCurrentThreadAllocatedBytes() - before);
      figures.add(
          subject.key + "BytesPerDecision",
          subject.label + ", bytes allocated",
          bytes / trace.pods().size());
    }
  }

  private static void otherRequests(Figures figures, PodTrace trace) {
    figures.heading("Placements a second, with the real shares, and with no two requests alike");
    PodTrace varied = trace.allDifferent();
    Race race = new Race();
    for (Subject subject : Subject.values()) {
      race.enter(subject.key + "Fractional", 20, () -> new GpuSchedRound(subject.policy(), trace));
      race.enter(
          subject.key + "AllDifferent", 20, () -> new GpuSchedRound(subject.policy(), varied));
    }
    race.run(3, TURN).forEach((key, result) -> figures.add(key, key, result.rate()));
  }

  private static void underChurn(Figures figures, PodTrace trace) {
    figures.heading("Placements a second under churn, in 1,000 queues, releases included");
    for (Subject subject : Subject.values()) {
      Churn churn = new Churn(subject.policy(), trace);
      Race race = new Race();
      race.enter(subject.key, 20, churn::nextRound);
      figures.add(subject.key + "Churn", subject.label, rate(race.run(5, TURN), subject.key));
      figures.add(
          subject.key + "ChurnPercentFull",
          subject.label + ", % of GPUs allocated",
          churn.percentFull());
    }
  }

  private static void atScale(Figures figures, PodTrace trace) {
    figures.heading("Microseconds a decision, with the nodes and the pods repeated alike");
    PodTrace small = trace.times(10);
    PodTrace large = trace.times(100);
    for (Subject subject : Subject.values()) {
      Race race = new Race();
      race.enter("small", 3, () -> settled(subject, small));
      race.enter("large", 0, () -> settled(subject, large));
      Map<String, Race.Result> results = race.run(3, Duration.ofSeconds(2));
      addCost(figures, subject, small, rate(results, "small"));
      addCost(figures, subject, large, rate(results, "large"));
      figures.add(
          subject.key + "ScaleRatio",
          subject.label + ", large over small",
          rate(results, "small") / rate(results, "large"));
    }
  }

  /** Collects what setting up has left, which would otherwise be copied in the timed part. */
  private static GpuSchedRound settled(Subject subject, PodTrace trace) {
    GpuSchedRound round = new GpuSchedRound(subject.policy(), trace);
    System.gc();
    return round;
  }

  private static void addCost(Figures figures, Subject subject, PodTrace trace, double rate) {
    int nodes = trace.machines().size();
    figures.add(
        subject.key + "MicrosOn" + nodes, subject.label + ", " + nodes + " nodes", 1e6 / rate);
  }
}
