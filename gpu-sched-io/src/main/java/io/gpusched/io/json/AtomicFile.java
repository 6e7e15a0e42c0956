package io.gpusched.io.json;

import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.function.Consumer;

/** Replaces a file whole or not at all, even if the process or the machine dies meanwhile. */
final class AtomicFile {
  private AtomicFile() {}

  /** A link is followed, and the new file has the old one's permissions. A first one is private. */
  static void replace(Path file, Consumer<OutputStream> content) throws IOException {
    boolean exists = Files.exists(file);
    Path target = exists ? file.toRealPath() : file.toAbsolutePath();
    Path folder = requireNonNullElse(target.getParent(), target);
    boolean isPosix = Files.getFileAttributeView(folder, PosixFileAttributeView.class) != null;
    Path draft = Files.createTempFile(folder, "." + target.getFileName(), ".tmp");
    try {
      try (FileChannel channel = FileChannel.open(draft, StandardOpenOption.WRITE)) {
        content.accept(Channels.newOutputStream(channel));
        channel.force(true);
      } catch (UncheckedIOException e) {
        throw e.getCause();
      }
      if (exists && isPosix) {
        Files.setPosixFilePermissions(draft, Files.getPosixFilePermissions(target));
      }
      Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
    if (isPosix) {
      // The new name lasts only once its folder is written too.
      try (FileChannel channel = FileChannel.open(folder)) {
        channel.force(true);
      }
    }
  }
}
