package io.gpusched.core.gate.file;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.gpusched.core.gate.table.Layout;
import io.gpusched.core.gate.table.Table;
import io.gpusched.gate.GateException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The file that holds a GPU's table, as it was when it was mapped. Not thread-safe. */
final class TableFile {
  static final String DRAFT_SUFFIX = ".new";

  final GpuName gpu;
  final Table table;
  private final GateDirectory directory;
  private final String name;
  private final Object fileKey;
  private final ByteBuffer content;
  private final MappedWords words;
  private final LockFiles locks;
  private boolean damaged;

  private TableFile(GateDirectory directory, GpuName gpu) throws IOException {
    this.directory = directory;
    this.gpu = gpu;
    name = GateDirectory.tableName(gpu);
    BasicFileAttributes found = directory.attributes(name);
    if (!found.isRegularFile()) {
      throw new GateException(
          directory.resolve(name)
              + (found.isSymbolicLink() ? " is a symbolic link" : " is not a regular file"));
    }
    fileKey = found.fileKey();
    String id;
    try (FileChannel channel = directory.openFile(name, READ, WRITE)) {
      ByteBuffer header = ByteBuffer.allocate(Header.BYTES);
      channel.read(header);
      id = Header.check(header.flip(), channel.size(), directory.resolve(name), gpu);
      content = channel.map(FileChannel.MapMode.READ_WRITE, 0, Header.FILE_BYTES);
    }
    words = new MappedWords(directory.resolve(name), content);
    locks = new LockFiles(directory, gpu, this::isInPlace);
    table = new Table(id, words, Layout.SLOTS, locks, HostClock.INSTANCE);
  }

  /** Maps the table of a GPU, and creates it if need be. */
  static TableFile open(GateDirectory directory, GpuName gpu) {
    String name = GateDirectory.tableName(gpu);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          if (!directory.has(name)) {
            create(directory, gpu);
          }
          return new TableFile(directory, gpu);
        } catch (ClosedByInterruptException e) {
          interrupted |= Thread.interrupted();
        } catch (IOException e) {
          throw GateDirectory.failure("open the gate file " + directory.resolve(name), e);
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Returns whether newcomers would find this very file. */
  boolean isInPlace() {
    return attributesIfInPlace() != null;
  }

  /**
   * Returns whether it is in place and whole, and if so makes any missing lock files again. If it
   * has been damaged, its clients lose their seats.
   */
  boolean inspect() {
    if (damaged) {
      return false;
    }
    BasicFileAttributes found = attributesIfInPlace();
    try {
      long size = found == null ? sizeOfDeletedFile() : found.size();
      // Nothing of a file that is too short may be read.
      ByteBuffer header = content.slice(0, size < Header.FILE_BYTES ? 0 : Header.BYTES);
      Header.check(header, size, directory.resolve(name), gpu);
    } catch (GateException e) {
      damaged = true;
      table.markDamaged(String.valueOf(e.getMessage()));
      words.detach();
      return false;
    }
    if (found == null) {
      return false;
    }
    if (table.isReplaced() && isInPlace()) {
      table.markInPlace();
    }
    try {
      locks.renew();
      return true;
    } catch (IOException e) {
      throw GateDirectory.failure("create a lock file beside " + directory.resolve(name), e);
    }
  }

  /** Returns 0 if it was cut short before it was deleted, which only touching its end can show. */
  private long sizeOfDeletedFile() {
    try {
      words.get(Layout.words(Layout.SLOTS) - 1);
      // The JVM reports such a fault late, but no later than the next call into the system.
      directory.has(name);
      return Header.FILE_BYTES;
    } catch (InternalError fault) {
      return 0;
    }
  }

  private @Nullable BasicFileAttributes attributesIfInPlace() {
    try {
      BasicFileAttributes found = directory.attributes(name);
      return fileKey.equals(found.fileKey()) ? found : null;
    } catch (IOException gone) {
      return null;
    }
  }

  /**
   * Writes a draft and links it into place, so that nobody sees half a file and the first of
   * several creators wins. Every byte is written: a hole could fail later, as a SIGBUS.
   */
  private static void create(GateDirectory directory, GpuName gpu) throws IOException {
    String random = Long.toHexString(ThreadLocalRandom.current().nextLong() ^ ThisProcess.ID);
    String draft = gpu.fileStem() + "@" + random + DRAFT_SUFFIX;
    try (FileChannel channel = directory.createFile(draft)) {
      ByteBuffer content = Header.newFile(gpu);
      while (content.hasRemaining()) {
        channel.write(content);
      }
      channel.force(false);
      Files.createLink(directory.resolve(GateDirectory.tableName(gpu)), directory.resolve(draft));
    } catch (FileAlreadyExistsException | NoSuchFileException lostTheRace) {
      // The winner's file is in place, and its clients may have swept this draft away.
    } finally {
      directory.discard(draft);
    }
  }
}
