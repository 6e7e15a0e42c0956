package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** The lock on a client's own file. It lasts until it is released or the process ends. */
final class HeldLock {
  private static final int ATTEMPTS = 1000;

  private final Path file;
  private final FileChannel channel;

  /**
   * An idle shutdown hook, which the JVM keeps reachable. Without it, collecting the client or its
   * class loader would close the channel while the GPU is still in use.
   */
  private final Thread anchor;

  private HeldLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
    this.anchor = new Thread(null, this::stayReachable, "gpu-sched-lock", 0, false);
    try {
      Runtime.getRuntime().addShutdownHook(anchor);
    } catch (IllegalStateException shuttingDown) {
      // The process ends soon, and until then the client keeps the channel.
    }
  }

  /**
   * Creates and locks {@code file}. Between those two steps a prober can take it for a dead
   * client's. A prober deletes only while it holds its own lock, so a file that is still there once
   * it is locked here will stay.
   */
  static HeldLock take(GateDirectory directory, Path file) throws IOException {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      FileChannel channel;
      try {
        channel = directory.createFile(file);
      } catch (NoSuchFileException | FileAlreadyExistsException probed) {
        Files.deleteIfExists(file);
        continue;
      }
      boolean locked = false;
      try {
        locked = channel.tryLock() != null && Files.exists(file, NOFOLLOW_LINKS);
        if (locked) {
          return new HeldLock(file, channel);
        }
      } finally {
        if (!locked) {
          channel.close();
        }
      }
    }
    throw new IOException("it keeps being deleted");
  }

  private void stayReachable() {}

  void release() {
    LockFiles.discard(file);
    try {
      channel.close();
      Runtime.getRuntime().removeShutdownHook(anchor);
    } catch (IOException e) {
      System.getLogger(HeldLock.class.getName()).log(Level.WARNING, "Cannot close " + file, e);
    } catch (IllegalStateException shuttingDown) {
      // The hook has already run.
    }
  }
}
