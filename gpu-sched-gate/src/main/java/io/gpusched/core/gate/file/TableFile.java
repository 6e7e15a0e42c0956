package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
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
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.concurrent.ThreadLocalRandom;

/** Creates and maps the file that holds a GPU's table. */
public final class TableFile {
  static final String DRAFT_SUFFIX = ".new";

  private TableFile() {}

  /** Returns the table of {@code gpu} in {@code directory}, creating both if need be. */
  public static Table open(Path directory, GpuName gpu) {
    GateDirectory gates = GateDirectory.open(directory);
    boolean interrupted = false;
    try {
      while (true) {
        try {
          if (!Files.exists(gates.table(gpu), NOFOLLOW_LINKS)) {
            create(gates, gpu);
          }
          return map(gates, gpu);
        } catch (ClosedByInterruptException e) {
          interrupted |= Thread.interrupted();
        } catch (IOException e) {
          throw GateDirectory.failure("open the gate file " + gates.table(gpu), e);
        }
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /**
   * Writes a draft and links it into place, so that nobody sees half a file and the first of
   * several creators wins. Every byte is written: a hole could fail later, as a SIGBUS.
   */
  private static void create(GateDirectory gates, GpuName gpu) throws IOException {
    String random = Long.toHexString(ThreadLocalRandom.current().nextLong() ^ ThisProcess.ID);
    Path draft = gates.resolve(gpu.fileStem() + "@" + random + DRAFT_SUFFIX);
    try (FileChannel channel = gates.createFile(draft)) {
      ByteBuffer content = Header.newFile(gpu);
      while (content.hasRemaining()) {
        channel.write(content);
      }
      channel.force(false);
      Files.createLink(gates.table(gpu), draft);
    } catch (FileAlreadyExistsException | NoSuchFileException lostTheRace) {
      // The winner's file is in place, and its clients may have swept this draft away.
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static Table map(GateDirectory gates, GpuName gpu) throws IOException {
    Path file = gates.table(gpu);
    BasicFileAttributes found =
        Files.readAttributes(file, BasicFileAttributes.class, NOFOLLOW_LINKS);
    if (!found.isRegularFile()) {
      throw new GateException(
          file + (found.isSymbolicLink() ? " is a symbolic link" : " is not a regular file"));
    }
    try (FileChannel channel = FileChannel.open(file, READ, WRITE, NOFOLLOW_LINKS)) {
      long size = channel.size();
      ByteBuffer content =
          channel.map(FileChannel.MapMode.READ_WRITE, 0, Math.min(size, Header.FILE_BYTES));
      String id = Header.check(content.duplicate(), size, file, gpu);
      return new Table(
          id,
          new MappedWords(content),
          Layout.SLOTS,
          new LockFiles(gates, gpu, found.fileKey()),
          HostClock.INSTANCE);
    }
  }
}
