package io.gpusched.benchmarks.release;

import io.gpusched.benchmarks.Figures;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/**
 * The options of a benchmark that runs beside the released commit, and the running of its cases.
 */
public final class Comparison {
  /** {@code benchmarks/run} builds the release, and gives its class path in this property. */
  private static final String RELEASED_CLASS_PATH = "gpusched.released";

  @Option(names = "--json", description = "Print one JSON object.")
  private boolean json;

  @Option(names = "--no-released", description = "Do not build or measure the released commit.")
  private boolean todayOnly;

  @Option(
      names = "--only",
      paramLabel = "REGEX",
      description = "Run only the cases whose whole name matches.")
  private Pattern only = Pattern.compile(".*");

  @Option(
      names = "--time-limit",
      paramLabel = "SECONDS",
      description = "The time that each side gets for a case. The default is ${DEFAULT-VALUE}.")
  private int limitSeconds = 90;

  @Option(
      names = "--jvm-arg",
      paramLabel = "ARG",
      description = "An option for the JVMs that measure, such as one that starts a profiler.")
  private List<String> jvmArgs = new ArrayList<>();

  @Spec(Spec.Target.MIXEE)
  @SuppressWarnings("NullAway.Init") // picocli sets it.
  private CommandSpec command;

  /** A probe, with the name that selects it and starts its keys in JSON. */
  public record Case(String name, String heading, Probe probe) {}

  /** Runs each chosen case on each side in turn, and prints the figures. */
  public void run(List<Case> cases) throws IOException, InterruptedException {
    List<Case> chosen = cases.stream().filter(one -> only.matcher(one.name).matches()).toList();
    require(
        !chosen.isEmpty(),
        "--only matches none of the cases " + cases.stream().map(Case::name).toList());
    require(limitSeconds > 0, "--time-limit must be at least 1, but is " + limitSeconds);
    String released = todayOnly ? null : releasedClassPath();

    Figures figures = new Figures(json);
    for (Case one : chosen) {
      figures.heading(one.name + ": " + one.heading);
      ProbeRun today = run(one, System.getProperty("java.class.path"));
      if (released == null || !one.probe.runsOnRelease()) {
        today.figures().forEach((key, it) -> figures.add(one.name + key, it.label(), it.value()));
      } else {
        ProbeRun before = run(one, released);
        printBoth(figures, one.name, today, before);
        noteCutOff(figures, one.name + "Released", before);
      }
      noteCutOff(figures, one.name, today);
    }
    figures.finish();
  }

  private ProbeRun run(Case one, String classPath) throws IOException, InterruptedException {
    return ProbeRun.of(one.probe, classPath, jvmArgs, limitSeconds);
  }

  private static void printBoth(Figures figures, String name, ProbeRun today, ProbeRun released) {
    Map<String, Figure> all = new LinkedHashMap<>(today.figures());
    all.putAll(released.figures());
    figures.headingsBesideRelease();
    all.forEach(
        (key, figure) ->
            figures.addBesideRelease(
                name + key,
                figure.label(),
                valueOf(today.figures().get(key)),
                valueOf(released.figures().get(key))));
  }

  private static OptionalDouble valueOf(@Nullable Figure figure) {
    return figure == null ? OptionalDouble.empty() : OptionalDouble.of(figure.value());
  }

  private void noteCutOff(Figures figures, String key, ProbeRun run) {
    if (run.cutOff()) {
      figures.note(key + "CutOff", "stopped after " + limitSeconds + " s");
    }
  }

  private void require(boolean condition, String complaint) {
    if (!condition) {
      throw new ParameterException(command.commandLine(), complaint);
    }
  }

  /** Returns the benchmarks' classes with the released library, as a class path. */
  public static String releasedClassPath() {
    String path = System.getProperty(RELEASED_CLASS_PATH);
    if (path == null) {
      throw new IllegalStateException("the released commit is not built: use benchmarks/run");
    }
    return path;
  }
}
