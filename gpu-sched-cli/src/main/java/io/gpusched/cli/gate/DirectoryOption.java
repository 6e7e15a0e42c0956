package io.gpusched.cli.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.io.BadInputException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --gate-dir} option. */
final class DirectoryOption {
  @Option(
      names = "--gate-dir",
      paramLabel = "D",
      description =
          "The directory of the gates. Default: $GPU_SCHED_GATE_DIR, or /dev/shm/gpu-sched-gates, where all users meet.")
  private @Nullable Path directory;

  Path path() {
    if (directory == null) {
      return GpuGates.defaultDirectory();
    }
    if (directory.toString().isEmpty()) {
      throw new BadInputException("--gate-dir is empty");
    }
    if (Files.isSymbolicLink(directory)) {
      throw new BadInputException("--gate-dir " + directory + " is a symbolic link");
    }
    if (Files.exists(directory, LinkOption.NOFOLLOW_LINKS) && !Files.isDirectory(directory)) {
      throw new BadInputException("--gate-dir " + directory + " is not a directory");
    }
    return directory.toAbsolutePath();
  }
}
