package io.gpusched.cli.replay;

import static java.util.Objects.requireNonNull;

import io.gpusched.cli.report.HtmlReport;
import io.gpusched.cli.report.JsonSummary;
import io.gpusched.cli.report.TextSummary;
import io.gpusched.io.BadInputException;
import io.gpusched.io.csv.EventLog;
import io.gpusched.io.text.Names;
import io.gpusched.policy.Policy;
import io.gpusched.simulator.Baseline;
import io.gpusched.simulator.Replay;
import io.gpusched.simulator.ReplayResult;
import io.gpusched.simulator.outcome.Mode;
import io.gpusched.simulator.outcome.Outcome;
import io.gpusched.simulator.outcome.Peak;
import io.gpusched.simulator.outcome.QueueUsage;
import io.gpusched.simulator.outcome.Refusals;
import io.gpusched.simulator.outcome.Run;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code replay} command: runs the real scheduler on a trace. */
@Command(
    name = "replay",
    sortOptions = false,
    abbreviateSynopsis = true,
    description = {
      "Runs the scheduler on a trace of workloads.",
      "With no files, compares the policies on a built-in cluster that several teams share."
    })
public final class ReplayCommand implements Callable<Integer> {
  private static final int REFUSALS_FOR_SUMMARY = 20;

  @SuppressWarnings("NullAway.Init") // picocli sets it.
  @Spec
  private CommandSpec spec;

  @Mixin private ScenarioOptions input = new ScenarioOptions();

  @Option(
      names = "--mode",
      paramLabel = "timed|fill",
      description =
          "timed (the default): workloads arrive, wait, run and end. fill: each is offered once, and nothing ends.")
  private Mode mode = Mode.TIMED;

  @Mixin private SchedulerOptions scheduler = new SchedulerOptions();

  @Option(
      names = "--compare",
      negatable = true,
      description =
          "Run the other policies too, and strict FIFO, greedy and EASY backfill. The default for the built-in cluster, and with --report unless the jobs are from Slurm.")
  private @Nullable Boolean compare;

  @Option(names = "--log", paramLabel = "FILE", description = "Write every event as CSV.")
  private @Nullable Path log;

  @Option(
      names = "--report",
      paramLabel = "FILE.html",
      description = "Write a page of charts and tables.")
  private @Nullable Path report;

  @Option(names = "--json", description = "Print one JSON object in place of the summary.")
  private boolean json;

  private final List<String> warnings = new ArrayList<>();

  @Override
  public Integer call() throws IOException {
    requireDistinctFiles();
    Outcome outcome;
    try (OutputFile logFile = log == null ? null : OutputFile.create(log);
        OutputFile page = report == null ? null : OutputFile.create(report)) {
      outcome = replay(load(), logFile, page);
      List<OutputFile> files = Stream.of(logFile, page).filter(Objects::nonNull).toList();
      for (OutputFile file : files) {
        file.finish();
      }
      for (OutputFile file : files) {
        file.publish();
      }
    }
    PrintWriter out = spec.commandLine().getOut();
    if (json) {
      JsonSummary.print(outcome, out);
    } else {
      TextSummary.print(outcome, out);
    }
    out.flush();
    return ExitCode.OK;
  }

  private void requireDistinctFiles() throws IOException {
    List<Path> taken = new ArrayList<>(input.files());
    for (Path output : Stream.of(log, report).filter(Objects::nonNull).toList()) {
      for (Path other : taken) {
        if (OutputFile.isSame(output, other)) {
          throw new BadInputException(
              "cannot write " + output + ": another option names that file too");
        }
      }
      taken.add(output);
    }
  }

  /** Warnings wait until all is read, so that bad input gets its one message alone. */
  private Scenario load() {
    // The scheduler of each run would log the warnings about the queues once more.
    System.setProperty("org.slf4j.simpleLogger.log.io.gpusched.queue.QueueTree", "error");
    Scenario scenario = input.load(mode, warning -> warnings.add(Names.printable(warning)));
    scheduler.check(scenario.trace());
    warnings.forEach(
        warning -> spec.commandLine().getErr().println("gpu-sched: warning: " + warning));
    return scenario;
  }

  private Outcome replay(Scenario scenario, @Nullable OutputFile logFile, @Nullable OutputFile page)
      throws IOException {
    Refusals refusals =
        new Refusals(page != null ? Integer.MAX_VALUE : json ? 0 : REFUSALS_FOR_SUMMARY);
    Peak peak = new Peak();
    QueueUsage usage = new QueueUsage(scenario.trace());
    List<ReplayListener> listeners = new ArrayList<>(List.of(refusals));
    if (page != null) {
      listeners.add(peak);
      listeners.add(usage);
    }
    if (logFile != null) {
      listeners.add(new EventLog(logFile.writer()));
    }
    List<Run> runs = new ArrayList<>();
    runs.add(run(scenario, scheduler.policy(), listeners));
    Map<Baseline, ReplayResult> baselines = new EnumMap<>(Baseline.class);
    // Slurm's history is long, and brings its own waits to compare with.
    if (compare != null ? compare : input.isBuiltIn() || (page != null && !input.isSlurm())) {
      scheduler.otherPolicies().forEach(policy -> runs.add(run(scenario, policy, List.of())));
      for (Baseline baseline :
          mode == Mode.TIMED ? List.of(Baseline.values()) : List.<Baseline>of()) {
        baselines.put(baseline, Replay.runTimed(baseline, scenario.trace(), scenario.fitTest()));
      }
    }
    Outcome outcome =
        new Outcome(
            scenario.source(),
            scenario.trace(),
            scenario.skippedRows(),
            mode,
            scheduler.devicePolicyName(),
            runs,
            baselines,
            refusals);
    if (page != null) {
      HtmlReport.write(outcome, settings(), warnings, peak, usage, page.writer());
    }
    return outcome;
  }

  private List<String> settings() {
    List<String> words = new ArrayList<>();
    input.queueFile().ifPresent(file -> words.add("--queues " + file.getFileName()));
    for (OptionSpec option : requireNonNull(spec.mixins().get("scheduler")).options()) {
      if (spec.commandLine().getParseResult().hasMatchedOption(option)) {
        words.add(option.longestName());
        if (option.arity().max() > 0) {
          words.add(String.join(",", option.originalStringValues()));
        }
      }
    }
    return words;
  }

  private Run run(Scenario scenario, Policy policy, List<ReplayListener> recorders) {
    ClusterTrace trace = scenario.trace();
    try (ProgressBar bar =
        ProgressBar.isWanted()
            ? new ProgressBar(spec.commandLine().getErr(), policy.toString(), trace.jobs().size())
            : null) {
      List<ReplayListener> listeners =
          Stream.concat(recorders.stream(), Stream.ofNullable(bar)).toList();
      return Run.of(policy.toString(), scheduler.replay(scenario, policy), trace, mode, listeners);
    }
  }
}
