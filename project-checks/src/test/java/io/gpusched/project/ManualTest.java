package io.gpusched.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.File;
import java.io.IOException;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.FutureTask;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Keeps the Java and the links in the manual true. */
class ManualTest {
  private static final Pattern LINK =
      Pattern.compile("\\]\\((?!https?:)([^)#\\s]*)(?:#([^)]*))?\\)");

  @TempDir Path scratch;

  @TestFactory
  Stream<DynamicTest> everyJavaBlockCompiles() throws IOException {
    return Repository.pages(Repository.ROOT).stream()
        .filter(page -> !snippets(page).isEmpty())
        .map(
            page ->
                dynamicTest(
                    Repository.ROOT.relativize(page).toString(),
                    () -> {
                      for (Snippet snippet : snippets(page)) {
                        snippet.compile(scratch, Jvm.CLASS_PATH);
                      }
                    }));
  }

  @Test
  void theFirstProgramInTheReadmeRunsWithCoreAlone() throws Exception {
    String core =
        Stream.of(Jvm.CLASS_PATH.split(File.pathSeparator, -1))
            .filter(
                entry ->
                    entry.matches(
                        ".*(gpu-sched-(api|gate|core)|guava|failureaccess|slf4j-api|jspecify).*"))
            .collect(Collectors.joining(File.pathSeparator));
    Path classes = snippets(Repository.ROOT.resolve("README.md")).get(0).compile(scratch, core);
    String printed = Jvm.run(scratch, classes + File.pathSeparator + core, "Main").out();
    assertThat(printed).isNotBlank();
    assertThat(Repository.read(Repository.ROOT.resolve("README.md"))).contains(printed);
  }

  @Test
  @Timeout(60)
  void theFirstProgramOfTheServiceLeavesNoProcessOnItsGpusWhenInterrupted() throws Exception {
    Snippet sample =
        snippets(Repository.ROOT.resolve("docs/service.md"))
            .get(0)
            .replace("\"python\", \"train.py\").inheritIO()", "\"sleep\", \"100\")");
    try (URLClassLoader loader = sample.load(scratch)) {
      FutureTask<Boolean> program =
          new FutureTask<>(
              () -> {
                sample.runMain(loader);
                return true;
              });
      Thread thread = new Thread(program);
      thread.start();
      ProcessHandle job = awaitChildNamed("sleep");
      try {
        thread.interrupt();
        assertThatThrownBy(program::get).hasRootCauseInstanceOf(InterruptedException.class);
        assertThat(job.isAlive()).isFalse();
      } finally {
        job.destroyForcibly();
      }
    }
  }

  private static ProcessHandle awaitChildNamed(String name) throws InterruptedException {
    while (true) {
      for (ProcessHandle child : ProcessHandle.current().children().toList()) {
        if (child.info().commandLine().orElse("").contains(name)) {
          return child;
        }
      }
      Thread.sleep(10);
    }
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    for (Path page : Repository.pages(Repository.ROOT)) {
      for (MatchResult link : LINK.matcher(Repository.read(page)).results().toList()) {
        Path target = link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1));
        assertThat(target).as("link in %s", page).exists();
        if (link.group(2) != null) {
          assertThat(anchors(target)).as("link in %s to %s", page, target).contains(link.group(2));
        }
      }
    }
  }

  private static List<String> anchors(Path page) {
    return Repository.read(page)
        .lines()
        .filter(line -> line.startsWith("#"))
        .map(
            line ->
                line.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").strip().replace(' ', '-'))
        .toList();
  }

  private static List<Snippet> snippets(Path page) {
    return Snippet.on(page, Repository.allExports(Repository.ROOT));
  }
}
