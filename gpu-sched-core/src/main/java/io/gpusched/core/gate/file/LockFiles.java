package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import io.gpusched.core.gate.table.Presence;
import io.gpusched.gate.GateException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Objects;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.LoggerFactory;

/**
 * Tells who is alive by one locked file for each client, which the OS unlocks when the process
 * dies. A file's name says which process made it, and that process never opens it again, because
 * closing any channel to a file drops all of a process's locks on it.
 */
final class LockFiles implements Presence {
  /** The JVM refuses two locks on one file, even shared ones. Class loaders share a literal. */
  private static final Object ONE_PROBE_AT_A_TIME = "io.gpusched.core.gate.file.LockFiles.probe";

  private static final Pattern LOCK_NAME =
      Pattern.compile("(\\p{XDigit}{16})-(\\p{XDigit}{16})\\.lock");

  private final GateDirectory directory;
  private final Path table;
  private final Object tableKey;
  private final String prefix;

  LockFiles(GateDirectory directory, GpuName gpu, Object tableKey) {
    this.directory = directory;
    this.table = directory.table(gpu);
    this.tableKey = tableKey;
    this.prefix = gpu.fileStem() + "@";
  }

  @Override
  public boolean spansProcesses() {
    return true;
  }

  @Override
  public long process() {
    return ThisProcess.ID;
  }

  @Override
  public Runnable announce(long token) {
    Path file = file(process(), token);
    try {
      return HeldLock.take(directory, file)::release;
    } catch (IOException e) {
      throw GateDirectory.failure("create the lock file " + file, e);
    }
  }

  @Override
  public boolean isAlive(long process, long token) {
    return process == process() || probe(file(process, token));
  }

  @Override
  public LongPredicate sweep() {
    checkTableIsInPlace();
    Set<Long> alive = new HashSet<>();
    for (String name : directory.names()) {
      if (!name.startsWith(prefix)) {
        continue;
      }
      Matcher lock = LOCK_NAME.matcher(name.substring(prefix.length()));
      if (lock.matches()) {
        long token = HexFormat.fromHexDigitsToLong(lock.group(2));
        if (isAlive(HexFormat.fromHexDigitsToLong(lock.group(1)), token)) {
          alive.add(token);
        }
      } else if (name.endsWith(TableFile.DRAFT_SUFFIX)) {
        discard(directory.resolve(name));
      }
    }
    return alive::contains;
  }

  /** Returns whether a file is locked, and deletes it if not. In doubt, it is locked. */
  private static boolean probe(Path file) {
    synchronized (ONE_PROBE_AT_A_TIME) {
      try {
        // Opening a pipe would block.
        if (!Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS)
            .isRegularFile()) {
          return false;
        }
        // Shared, so that a prober which is stopped here does not make the dead look alive. Unlike
        // most calls on a channel, tryLock does not heed an interrupt.
        try (FileChannel channel = FileChannel.open(file, READ, NOFOLLOW_LINKS)) {
          if (channel.tryLock(0, Long.MAX_VALUE, true) == null) {
            return true;
          }
          discard(file);
          return false;
        }
      } catch (NoSuchFileException gone) {
        return false;
      } catch (IOException e) {
        LoggerFactory.getLogger(LockFiles.class).debug("Cannot probe {}", file, e);
        return true;
      }
    }
  }

  static void discard(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      // Such as another user's file in a sticky directory. Unlocked, it does no harm.
      LoggerFactory.getLogger(LockFiles.class).debug("Cannot delete {}", file, e);
    }
  }

  /** Refuses to go on with a table that newcomers can no longer find. */
  private void checkTableIsInPlace() {
    try {
      BasicFileAttributes now =
          Files.readAttributes(table, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (!Objects.equals(now.fileKey(), tableKey) || now.size() < Header.FILE_BYTES) {
        throw new GateException(table + " was replaced or cut short while the gate was open");
      }
    } catch (IOException e) {
      throw GateDirectory.failure("find the open gate's file " + table, e);
    }
  }

  private Path file(long process, long token) {
    HexFormat hex = HexFormat.of();
    return directory.resolve(
        prefix + hex.toHexDigits(process) + "-" + hex.toHexDigits(token) + ".lock");
  }
}
