package io.gpusched.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.gpusched.device.DeviceException;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/**
 * The released manual's programs run on today's library, and the released sample files open. The
 * name keeps it out of the default tests, since {@code .ci/check-release} must unpack the release
 * first.
 */
class ReleaseCheck {
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  /** A statement whose comment gives its value, as in {@code a.fitsIn(b); // true}. */
  private static final Pattern STATED_VALUE =
      Pattern.compile("(?m)^([a-z][^=;]*); +// (true|false|\\{.*}|\\d+/\\d+)$");

  private final Path release = Path.of(System.getProperty("gpusched.release"));

  @TempDir Path scratch;

  @TestFactory
  List<DynamicTest> everyJavaBlockCompilesAndRuns() throws IOException {
    // A package that the manual never used may have gone, and must not fail every import.
    List<String> packages = new ArrayList<>(Repository.allExports(release));
    packages.retainAll(Repository.allExports(Repository.ROOT));
    List<DynamicTest> tests = new ArrayList<>();
    for (Path page : Repository.pages(release)) {
      int number = 0;
      for (Snippet snippet : Snippet.on(page, packages)) {
        String name = release.relativize(page) + ", block " + ++number;
        tests.add(
            dynamicTest(
                name, () -> Assertions.assertTimeoutPreemptively(PATIENCE, () -> check(snippet))));
      }
    }
    assertThat(tests).isNotEmpty();
    return tests;
  }

  @Test
  void theReadmesProgramPrintsWhatTheReadmeSays() throws Exception {
    Path readme = release.resolve("README.md");
    Snippet program = Snippet.on(readme, List.of()).get(0);
    Path classes = program.compile(scratch, Jvm.CLASS_PATH);
    String printed =
        Jvm.run(scratch, classes + File.pathSeparator + Jvm.CLASS_PATH, program.className()).out();
    assertThat(Repository.read(readme)).contains("```text\n" + printed + "```");
  }

  @Test
  void theSampleFilesOpenWholeWithNoWarning() throws Exception {
    Path samples = release.resolve("examples/replay");
    Path log = scratch.resolve("log.csv");

    Jvm.Printed printed =
        Jvm.run(
            scratch,
            Jvm.CLASS_PATH,
            "io.gpusched.cli.Main",
            "replay",
            "--nodes=" + samples.resolve("nodes.csv"),
            "--workloads=" + samples.resolve("workloads.csv"),
            "--queues=" + samples.resolve("queues.yaml"),
            "--log=" + log,
            "--json");

    assertThat(printed.err()).isEmpty();
    JsonNode result = new ObjectMapper().readTree(printed.out());
    Map.of("nodes", 4, "gpus", 20, "workloads", 5, "allocated", 4, "refused", 1, "preemptions", 1)
        .forEach(
            (field, count) -> assertThat(result.path(field).asInt()).as(field).isEqualTo(count));
    assertThat(result.path("queues").propertyNames())
        .containsExactly("batch", "research.speech", "research.vision");
    // Times, models, gangs and the guarantee all have to be read right for these rows to appear.
    assertThat(Files.readString(log))
        .containsPattern("(?m)^0,allocated,sweep,1,big-")
        .containsPattern("(?m)^300,allocated,notebook,0,small-")
        .containsPattern("(?m)^600,allocated,captions,1,small-")
        .containsPattern("(?m)^3600,preempted,sweep,")
        .containsPattern("(?m)^5700,released,notebook,")
        .containsPattern("(?m)^\\d+,refused,giant,");
  }

  private void check(Snippet snippet) throws Exception {
    snippet.compile(scratch, Jvm.CLASS_PATH);
    if (snippet.text().contains("KubernetesScheduler")) {
      return; // It would connect to the reader's own cluster, so compiling is the whole check.
    }
    Snippet runnable = forThisMachine(snippet);
    try (URLClassLoader loader = runnable.load(scratch)) {
      if (runnable.className().endsWith("Test")) {
        runTests(loader.loadClass(runnable.className()));
      } else {
        runnable.runMain(loader);
      }
    } catch (InvocationTargetException e) {
      if (e.getCause() instanceof DeviceException && runnable.text().contains("Nvml.builder()")) {
        abort("compiled, but needs a driver");
      }
      throw new AssertionError(snippet.text(), e.getCause());
    }
  }

  /**
   * Stands in for what the reader's machine has, shortens a long simulation, and turns each stated
   * value into an assertion.
   */
  private Snippet forThisMachine(Snippet snippet) {
    String text =
        snippet
            .text()
            .replace("\"python\", \"train.py\"", "\"true\"")
            .replace("\"./worker\"", "\"true\"")
            .replace(".inheritIO()", "")
            .replace("Trace.generate(40,", "Trace.generate(8,")
            .replace("Nvml.open()", "FakeDeviceSource.of(2, \"H100\", \"80Gi\")")
            .replace(
                "GpuGates.defaultDirectory()", "Path.of(\"" + scratch.resolve("gates") + "\")");
    String asserted =
        STATED_VALUE
            .matcher(text)
            .replaceAll(
                line ->
                    Matcher.quoteReplacement(
                        "%s.assertEquals(\"%s\", String.valueOf(%s));"
                            .formatted(Assertions.class.getName(), line.group(2), line.group(1))));
    return new Snippet(asserted, snippet.packages());
  }

  private static void runTests(Class<?> type) {
    SummaryGeneratingListener results = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selectClass(type))
                .configurationParameter("jqwik.tries.default", "50")
                .build(),
            results);
    assertThat(results.getSummary().getTestsFoundCount()).isPositive();
    assertThat(results.getSummary().getFailures()).map(failure -> failure.getException()).isEmpty();
  }
}
