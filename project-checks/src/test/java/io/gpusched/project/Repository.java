package io.gpusched.project;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The files of this project. */
final class Repository {
  static final Path ROOT = Path.of("..").toAbsolutePath().normalize();

  private static final Pattern EXPORT = Pattern.compile("exports ([\\w.]+);");

  private Repository() {}

  static String read(Path file) {
    try {
      return Files.readString(file);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns the packages that some libraries, such as {@code api}, export to everyone. */
  static List<String> exports(String... libraries) {
    return Stream.of(libraries)
        .map(
            library ->
                read(ROOT.resolve("gpu-sched-" + library + "/src/main/java/module-info.java")))
        .flatMap(text -> EXPORT.matcher(text).results())
        .map(export -> export.group(1))
        .toList();
  }

  /** Returns the Markdown files at the top and one folder down. */
  static List<Path> pages() throws IOException {
    try (Stream<Path> files = Files.walk(ROOT, 2)) {
      return files.filter(file -> file.toString().endsWith(".md")).sorted().toList();
    }
  }
}
