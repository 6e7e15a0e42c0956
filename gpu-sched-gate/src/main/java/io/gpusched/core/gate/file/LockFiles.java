package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.READ;
import static java.util.Objects.requireNonNull;

import io.gpusched.core.gate.table.Presence;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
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
  private final BooleanSupplier tableIsInPlace;
  private final String prefix;
  private final KeptProbes kept = new KeptProbes();

  /** This object's own locks, by token. */
  private final Map<Long, HeldLock> held = new HashMap<>();

  LockFiles(GateDirectory directory, GpuName gpu, BooleanSupplier tableIsInPlace) {
    this.directory = directory;
    this.tableIsInPlace = tableIsInPlace;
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
  public synchronized Runnable announce(long token) {
    String file = file(process(), token);
    try {
      held.put(token, HeldLock.take(directory, file));
      return () -> release(token);
    } catch (IOException e) {
      throw GateDirectory.failure("create the lock file " + directory.resolve(file), e);
    }
  }

  private synchronized void release(long token) {
    requireNonNull(held.remove(token)).release();
  }

  /** Makes again those of its own lock files that have been deleted. */
  synchronized void renew() throws IOException {
    for (Map.Entry<Long, HeldLock> lock : held.entrySet()) {
      lock.setValue(lock.getValue().renewed());
    }
  }

  @Override
  public boolean isAlive(long process, long token) {
    return process == process() || probe(process, token, true);
  }

  @Override
  public synchronized boolean prepare(long token, long notification) {
    return requireNonNull(held.get(token)).lockByte(notification);
  }

  @Override
  public synchronized void send(long token, long notification) {
    requireNonNull(held.get(token)).unlockByte(notification);
  }

  @Override
  public boolean subscribe(
      long process, long token, long notification, Runnable onStart, Runnable onEnd) {
    String file = file(process, token);
    return process != process()
        && Subscriptions.OF_THIS_PROCESS.add(
            directory.resolve(file), notification, () -> open(file), onStart, onEnd);
  }

  @Override
  public void rest() {
    Subscriptions.OF_THIS_PROCESS.end(
        file -> file.toString().startsWith(directory.resolve(prefix).toString()));
    synchronized (ONE_PROBE_AT_A_TIME) {
      kept.closeAll();
    }
  }

  @Override
  public LongPredicate sweep() {
    Set<Long> alive = liveTokens(token -> true);
    // Lock files that were deleted together with the table say nothing about their clients.
    return tableIsInPlace.getAsBoolean() ? alive::contains : token -> true;
  }

  /** Returns the tokens that pass a test and are alive. The others' files are not opened. */
  Set<Long> liveTokens(LongPredicate among) {
    Set<Long> alive = new HashSet<>();
    for (String name : directory.names()) {
      if (!name.startsWith(prefix)) {
        continue;
      }
      Matcher lock = LOCK_NAME.matcher(name.substring(prefix.length()));
      if (lock.matches()) {
        long token = HexFormat.fromHexDigitsToLong(lock.group(2));
        long process = HexFormat.fromHexDigitsToLong(lock.group(1));
        if (among.test(token) && (process == process() || probe(process, token, false))) {
          alive.add(token);
        }
      } else if (name.endsWith(TableFile.DRAFT_SUFFIX) && tableIsInPlace.getAsBoolean()) {
        // Without a table, the draft may be about to become one.
        directory.discard(name);
      }
    }
    return alive;
  }

  /** Returns whether a client of another process is alive. In doubt, it is. */
  private boolean probe(long process, long token, boolean willAskAgain) {
    synchronized (ONE_PROBE_AT_A_TIME) {
      try {
        return kept.showsAlive(token) || probeAfresh(file(process, token), token, willAskAgain);
      } catch (NoSuchFileException gone) {
        return !tableIsInPlace.getAsBoolean();
      } catch (IOException e) {
        System.getLogger(LockFiles.class.getName())
            .log(Level.DEBUG, "Cannot probe client " + token, e);
        return true;
      }
    }
  }

  /** Returns whether a file is locked, and deletes it if not. */
  private boolean probeAfresh(String file, long token, boolean willAskAgain) throws IOException {
    FileChannel channel = open(file);
    boolean locked = false;
    try {
      locked = KeptProbes.isLocked(channel);
      if (!locked) {
        directory.discard(file);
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

  private FileChannel open(String file) throws IOException {
    // Opening a pipe would block.
    if (!directory.attributes(file).isRegularFile()) {
      throw new NoSuchFileException(file);
    }
    return FileChannel.open(directory.resolve(file), READ, NOFOLLOW_LINKS);
  }

  private String file(long process, long token) {
    HexFormat hex = HexFormat.of();
    return prefix + hex.toHexDigits(process) + "-" + hex.toHexDigits(token) + ".lock";
  }
}
