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

  private static final String MODULE_INFO = "src/main/java/module-info.java";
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
    return exportsOf(Stream.of(libraries).map(library -> ROOT.resolve("gpu-sched-" + library)));
  }

  /** Returns the packages that any library of a checkout exports to everyone. */
  static List<String> allExports(Path root) {
    try (Stream<Path> folders = Files.list(root)) {
      return exportsOf(
          folders.sorted().filter(folder -> Files.exists(folder.resolve(MODULE_INFO))));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> exportsOf(Stream<Path> modules) {
    return modules
        .flatMap(module -> EXPORT.matcher(read(module.resolve(MODULE_INFO))).results())
        .map(export -> export.group(1))
        .toList();
  }

  /** Returns the Markdown files at the top of a checkout and one folder down. */
  static List<Path> pages(Path root) throws IOException {
    try (Stream<Path> files = Files.walk(root, 2)) {
      return files.filter(file -> file.toString().endsWith(".md")).sorted().toList();
    }
  }
}
