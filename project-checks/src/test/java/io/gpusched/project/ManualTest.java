package io.gpusched.project;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import java.io.File;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;

/** Keeps the Java and the links in the manual true. */
class ManualTest {
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^ *```java\\n(.*?)^ *```$");
  private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;$");
  private static final Pattern TOP_LEVEL_TYPE =
      Pattern.compile("(?m)^(?:public )?(?:final )?class (\\w+)");
  private static final Pattern LINK =
      Pattern.compile("\\]\\((?!https?:)([^)#\\s]*)(?:#([^)]*))?\\)");
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  @TempDir Path scratch;

  @TestFactory
  Stream<DynamicTest> everyJavaBlockCompiles() throws IOException {
    return Repository.pages().stream()
        .filter(page -> !javaBlocks(page).isEmpty())
        .map(
            page ->
                dynamicTest(
                    Repository.ROOT.relativize(page).toString(),
                    () -> {
                      for (String block : javaBlocks(page)) {
                        compile(block, CLASS_PATH);
                      }
                    }));
  }

  @Test
  void theFirstProgramInTheReadmeRunsWithCoreAlone() throws Exception {
    String core =
        Stream.of(CLASS_PATH.split(File.pathSeparator, -1))
            .filter(
                entry ->
                    entry.matches(
                        ".*(gpu-sched-(api|gate|core)|guava|failureaccess|slf4j-api|jspecify).*"))
            .collect(Collectors.joining(File.pathSeparator));
    Path classes = compile(javaBlocks(Repository.ROOT.resolve("README.md")).get(0), core);
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    Process process =
        new ProcessBuilder(java, "-cp", classes + File.pathSeparator + core, "Main")
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start();
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).isZero();
    assertThat(printed).isNotBlank();
    assertThat(Repository.read(Repository.ROOT.resolve("README.md"))).contains(printed);
  }

  @Test
  void everyLinkLeadsSomewhere() throws IOException {
    for (Path page : Repository.pages()) {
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

  private static List<String> javaBlocks(Path page) {
    return JAVA_BLOCK
        .matcher(Repository.read(page))
        .results()
        .map(block -> block.group(1))
        .toList();
  }

  /** Compiles a whole class, or statements with the library and the usual packages imported. */
  private Path compile(String block, String classPath) throws IOException {
    Matcher type = TOP_LEVEL_TYPE.matcher(block);
    boolean isClass = type.find();
    String source = isClass ? block : asClass(block);
    Path folder = Files.createTempDirectory(scratch, "block");
    Path file =
        Files.writeString(folder.resolve((isClass ? type.group(1) : "Block") + ".java"), source);
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StringWriter errors = new StringWriter();
    try (StandardJavaFileManager files =
        compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8)) {
      boolean compiled =
          compiler
              .getTask(
                  errors,
                  files,
                  null,
                  List.of("-proc:none", "-cp", classPath),
                  null,
                  files.getJavaFileObjects(file))
              .call();
      assertThat(compiled).as("%s%n%s", block, errors).isTrue();
    }
    return folder;
  }

  private static String asClass(String statements) {
    String imports =
        Stream.concat(
                Repository.exports("api", "gate", "core", "testkit", "nvml", "kubernetes").stream(),
                Stream.of("java.util", "java.util.concurrent", "java.time", "java.nio.file"))
            .map(name -> "import " + name + ".*;")
            .collect(Collectors.joining());
    String ownImports =
        IMPORT.matcher(statements).results().map(MatchResult::group).collect(Collectors.joining());
    return imports
        + ownImports
        + "class Block { void run() throws Exception {\n"
        + IMPORT.matcher(statements).replaceAll("")
        + "}}";
  }
}
