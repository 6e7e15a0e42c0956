package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;

import io.gpusched.core.gate.table.Presence;
import io.gpusched.gate.GateException;
import java.io.IOException;
import java.lang.System.Logger.Level;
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
  private final KeptProbes kept = new KeptProbes();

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
    return process == process() || probe(process, token, true);
  }

  @Override
  public void rest() {
    synchronized (ONE_PROBE_AT_A_TIME) {
      kept.closeAll();
    }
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
        long process = HexFormat.fromHexDigitsToLong(lock.group(1));
        if (process == process() || probe(process, token, false)) {
          alive.add(token);
        }
      } else if (name.endsWith(TableFile.DRAFT_SUFFIX)) {
        discard(directory.resolve(name));
      }
    }
    return alive::contains;
  }

  /** Returns whether a client of another process is alive. In doubt, it is. */
  private boolean probe(long process, long token, boolean willAskAgain) {
    synchronized (ONE_PROBE_AT_A_TIME) {
      try {
        return kept.showsAlive(token) || probeAfresh(file(process, token), token, willAskAgain);
      } catch (NoSuchFileException gone) {
        return false;
      } catch (IOException e) {
        System.getLogger(LockFiles.class.getName())
            .log(Level.DEBUG, "Cannot probe client " + token, e);
        return true;
      }
    }
  }

  /** Returns whether a file is locked, and deletes it if not. */
  private boolean probeAfresh(Path file, long token, boolean willAskAgain) throws IOException {
    // Opening a pipe would block.
    if (!Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS).isRegularFile()) {
      return false;
    }
    FileChannel channel = FileChannel.open(file, READ, NOFOLLOW_LINKS);
    boolean locked = false;
    try {
      locked = KeptProbes.isLocked(channel);
      if (!locked) {
        discard(file);
      }
      return locked;
    } finally {
      if (locked && willAskAgain) {
        kept.keep(token, channel);
      } else {
        channel.close();
      }
    }
  }

  static void discard(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      // Such as another user's file in a sticky directory. Unlocked, it does no harm.
      System.getLogger(LockFiles.class.getName()).log(Level.DEBUG, "Cannot delete " + file, e);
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
