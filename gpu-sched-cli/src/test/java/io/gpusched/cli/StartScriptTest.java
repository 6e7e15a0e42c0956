package io.gpusched.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs the archive's {@code bin/gpu-sched} on a stand-in for Java that prints its arguments. */
@EnabledOnOs(OS.LINUX)
@Timeout(120)
class StartScriptTest {
  private static final String CLASS_DATA = "-XX:SharedArchiveFile=";

  @TempDir Path folder;
  private final Map<String, String> environment = new HashMap<>();

  @BeforeEach
  void install() throws IOException {
    write("my tools/bin/gpu-sched", Files.readString(Path.of("src/main/sh/gpu-sched")));
    write("my tools/lib/gpu-sched-cli-1.jar", "one");
    write(
        "jre/bin/java",
        """
        #!/bin/bash
        case $1 in
          -fullversion) echo "openjdk full version \\"${VERSION:-17.0.1+2}\\"" >&2 ;;
          -XX:ArchiveClassesAtExit=*) echo >>"$JAVA_HOME/dumps"; [[ $NO_CDS ]] || echo x >"${1#*=}" ;;
          *) printf '%s\\n' "$$" "$@"; env; exit 7 ;;
        esac
        """);
    Files.createSymbolicLink(folder.resolve("link"), Path.of("my tools/bin/gpu-sched"));
    environment.put("PATH", System.getenv("PATH"));
    environment.put("JAVA_HOME", folder + "/jre");
    environment.put("HOME", Files.createDirectory(folder.resolve("home")).toString());
    environment.put("TMPDIR", Files.createDirectory(folder.resolve("tmp")).toString());
  }

  @Test
  void itBecomesJavaWithTheArgumentsAsGiven() throws Exception {
    Process process = start("gate", "two words", "", "*");

    assertThat(linesOf(process))
        .startsWith(Long.toString(process.pid()))
        .containsSequence(
            "-cp",
            folder.toRealPath() + "/my tools/lib/*",
            "io.gpusched.cli.Main",
            "gate",
            "two words",
            "",
            "*");
    assertThat(process.waitFor()).isEqualTo(7);
  }

  @Test
  void theUsersOptionsWin() throws Exception {
    assertThat(run("gate")).contains("-XX:+UseSerialGC").doesNotContain("-XX:TieredStopAtLevel=1");

    environment.put("JAVA_OPTS", "-XX:+UseG1GC -XX:TieredStopAtLevel=4");
    assertThat(run("kubernetes"))
        .doesNotContain("-XX:+UseSerialGC")
        .containsSubsequence("-XX:TieredStopAtLevel=1", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=4");
  }

  @Test
  void allCommandsButRunLeaveAnAsciiLocale() throws Exception {
    assertThat(run("gate")).contains("LC_ALL=C.UTF-8");
    assertThat(run("run")).noneMatch(line -> line.startsWith("LC_ALL="));

    environment.put("LANG", "xx_NOT.installed");
    assertThat(run("replay")).contains("LC_ALL=C.UTF-8");
    environment.put("LANG", "C.UTF-8");
    assertThat(run("replay")).noneMatch(line -> line.startsWith("LC_ALL="));
  }

  @Test
  void runKeepsVariablesThatAShellCannotName() throws Exception {
    environment.put("BASH_FUNC_module%%", "() { echo loaded; }");
    environment.put("model.name", "it's $HOME; \"`x`\" \\\nsecond line");

    assertThat(run("run"))
        .contains("BASH_FUNC_module%%=() {  echo loaded")
        .containsSequence("model.name=it's $HOME; \"`x`\" \\", "second line");
  }

  @Test
  void classDataIsMadeOnceForEachJavaAndSetOfJars() throws Exception {
    String first = classData();
    assertThat(first).startsWith(folder + "/home/.cache/gpu-sched/");
    assertThat(classData()).isEqualTo(first);
    assertThat(folder.resolve("jre/dumps")).content().hasLineCount(1);

    write("my tools/lib/gpu-sched-cli-1.jar", "two");
    String rebuilt = classData();
    environment.put("VERSION", "25+36");
    assertThat(List.of(first, rebuilt, classData())).doesNotHaveDuplicates();
  }

  @Test
  void aJavaThatCannotMakeClassDataIsNotAskedAtEveryStart() throws Exception {
    environment.put("NO_CDS", "yes");

    assertThat(List.of(classData(), classData())).containsOnly("");
    assertThat(folder.resolve("jre/dumps")).content().hasLineCount(1);
  }

  @Test
  void withNoHomeTheCacheIsAPrivateTemporaryFolder() throws Exception {
    environment.remove("HOME");
    Path cache = Path.of(classData()).getParent();

    assertThat(cache).hasParent(folder.resolve("tmp"));
    assertThat(Files.getPosixFilePermissions(cache))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));

    Files.createSymbolicLink(cache, Files.move(cache, folder.resolve("elsewhere")));
    assertThat(classData()).isEmpty();
  }

  @Test
  void itStartsWithACacheThatCannotBeMade() throws Exception {
    environment.put("GPU_SCHED_CACHE_DIR", write("file", "") + "/cache");

    assertThat(classData()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"1.8.0_402-b06", "9+181", "11.0.2+9", "16+36"})
  void anOldJavaIsRefusedByItsVersion(String version) throws Exception {
    environment.put("VERSION", version);

    assertThat(failure()).contains("Java 17 or later is needed", version);
  }

  @Test
  void aMissingJavaIsNamed() throws Exception {
    environment.put("JAVA_HOME", folder + "/none");

    assertThat(failure()).contains("cannot run " + folder + "/none/bin/java");
  }

  @Test
  void oneVersionUnpackedOverAnotherIsRefused() throws Exception {
    write("my tools/lib/gpu-sched-cli-2.jar", "");

    assertThat(failure()).contains("several versions");
  }

  /** Returns the class-data archive that Java is started with, or "" if there is none. */
  private String classData() throws Exception {
    return run("gate").stream()
        .filter(line -> line.startsWith(CLASS_DATA))
        .map(line -> line.substring(CLASS_DATA.length()))
        .findFirst()
        .orElse("");
  }

  private List<String> run(String command) throws Exception {
    Process process = start(command);
    List<String> lines = linesOf(process);
    assertThat(process.getErrorStream()).isEmpty();
    assertThat(process.waitFor()).isEqualTo(7);
    return lines;
  }

  private String failure() throws Exception {
    Process process = start("gate");
    assertThat(process.waitFor()).isEqualTo(1);
    return new String(process.getErrorStream().readAllBytes(), UTF_8);
  }

  private Process start(String... args) throws IOException {
    List<String> command = new ArrayList<>(List.of(args));
    command.add(0, folder.resolve("link").toString());
    ProcessBuilder builder = new ProcessBuilder(command);
    builder.environment().clear();
    builder.environment().putAll(environment);
    return builder.start();
  }

  private static List<String> linesOf(Process process) throws IOException {
    return new String(process.getInputStream().readAllBytes(), UTF_8).lines().toList();
  }

  private Path write(String name, String text) throws IOException {
    Path file = folder.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text);
    return Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rwxr-xr-x"));
  }
}
