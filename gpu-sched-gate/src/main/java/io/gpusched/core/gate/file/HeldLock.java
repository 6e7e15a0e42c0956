package io.gpusched.core.gate.file;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.Map;

/**
 * The locks on a client's own file: on the first byte until it is released or the process ends, and
 * on a byte for each notification that it has yet to send. Not thread-safe.
 */
final class HeldLock {
  private static final int ATTEMPTS = 1000;

  private final GateDirectory directory;
  private final String file;
  private final FileChannel channel;
  private final Map<Long, FileLock> bytes = new HashMap<>();

  /**
   * An idle shutdown hook, which the JVM keeps reachable. Without it, collecting the client or its
   * class loader would close the channel while the GPU is still in use.
   */
  private final Thread anchor;

  private HeldLock(GateDirectory directory, String file, FileChannel channel) {
    this.directory = directory;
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
  static HeldLock take(GateDirectory directory, String file) throws IOException {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      FileChannel channel;
      try {
        channel = directory.createFile(file);
      } catch (NoSuchFileException | FileAlreadyExistsException probed) {
        directory.discard(file);
        continue;
      }
      boolean locked = false;
      try {
        locked = channel.tryLock(0, 1, false) != null && directory.has(file);
        if (locked) {
          return new HeldLock(directory, file, channel);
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

  /** Returns false if the byte cannot be locked. */
  boolean lockByte(long position) {
    try {
      FileLock lock = channel.tryLock(position, 1, false);
      if (lock != null) {
        bytes.put(position, lock);
      }
      return lock != null;
    } catch (IOException | IllegalArgumentException | OverlappingFileLockException e) {
      // The position comes from the gate's file, where others may have written anything.
      return false;
    }
  }

  void unlockByte(long position) {
    try {
      FileLock lock = bytes.remove(position);
      if (lock != null) {
        lock.release();
      }
    } catch (IOException e) {
      System.getLogger(HeldLock.class.getName()).log(Level.WARNING, "Cannot unlock " + file, e);
    }
  }

  void release() {
    directory.discard(file);
    unlock();
  }

  /** Returns this, or a lock on a new file if its own has been deleted. */
  HeldLock renewed() throws IOException {
    if (directory.has(file)) {
      return this;
    }
    HeldLock renewed = take(directory, file);
    bytes.keySet().forEach(renewed::lockByte);
    // Others may still be watching the deleted file, and look for the new one once that is
    // unlocked.
    unlock();
    return renewed;
  }

  private void unlock() {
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
