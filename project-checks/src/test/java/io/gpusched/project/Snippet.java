package io.gpusched.project;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.StringWriter;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/**
 * A Java block of a manual: a whole class, or statements, which become a {@code main} method.
 *
 * @param packages those that statements may use without an import, beside the JDK's usual ones
 */
record Snippet(String text, List<String> packages) {
  private static final Pattern JAVA_BLOCK = Pattern.compile("(?ms)^ *```java\\n(.*?)^ *```$");
  private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;$");
  private static final Pattern TOP_LEVEL_TYPE =
      Pattern.compile("(?m)^(?:public )?(?:final )?class (\\w+)");

  static List<Snippet> on(Path page, List<String> packages) {
    return JAVA_BLOCK
        .matcher(Repository.read(page))
        .results()
        .map(block -> new Snippet(block.group(1), packages))
        .toList();
  }

  Snippet replace(String part, String replacement) {
    assertThat(text).contains(part);
    return new Snippet(text.replace(part, replacement), packages);
  }

  String className() {
    return declaredClass().orElse("Block");
  }

  /** Compiles it into a new folder under {@code scratch}, and returns that folder. */
  Path compile(Path scratch, String classPath) throws IOException {
    Path folder = Files.createTempDirectory(scratch, "block");
    String source = declaredClass().isPresent() ? text : asClass();
    Path file = Files.writeString(folder.resolve(className() + ".java"), source);
    JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
    StringWriter errors = new StringWriter();
    try (StandardJavaFileManager files = compiler.getStandardFileManager(null, null, UTF_8)) {
      List<String> options = List.of("-proc:none", "-cp", classPath);
      boolean compiled =
          compiler
              .getTask(errors, files, null, options, null, files.getJavaFileObjects(file))
              .call();
      assertThat(compiled).as("%s%n%s", text, errors).isTrue();
    }
    return folder;
  }

  /** Compiles it against the tests' own class path, and returns a loader that has it. */
  URLClassLoader load(Path scratch) throws IOException {
    URL[] classes = {compile(scratch, Jvm.CLASS_PATH).toUri().toURL()};
    return new URLClassLoader(classes, getClass().getClassLoader());
  }

  void runMain(ClassLoader loader) throws ReflectiveOperationException {
    loader
        .loadClass(className())
        .getMethod("main", String[].class)
        .invoke(null, (Object) new String[0]);
  }

  private Optional<String> declaredClass() {
    return TOP_LEVEL_TYPE.matcher(text).results().findFirst().map(type -> type.group(1));
  }

  private String asClass() {
    String imports =
        Stream.concat(
                packages.stream(),
                Stream.of("java.util", "java.util.concurrent", "java.time", "java.nio.file"))
            .map(name -> "import " + name + ".*;")
            .collect(Collectors.joining());
    String ownImports =
        IMPORT.matcher(text).results().map(MatchResult::group).collect(Collectors.joining());
    return imports
        + ownImports
        + "public class Block { public static void main(String[] args) throws Exception {\n"
        + IMPORT.matcher(text).replaceAll("")
        + "}}";
  }
}
