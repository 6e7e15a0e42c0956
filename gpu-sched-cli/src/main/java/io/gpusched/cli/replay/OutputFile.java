package io.gpusched.cli.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.gpusched.io.BadInputException;
import io.gpusched.io.text.TextFile;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;

/**
 * A file that appears whole or not at all: it is written under another name, and renamed by {@link
 * #publish}. A device or a pipe, which cannot be replaced, is written directly.
 */
final class OutputFile implements Closeable {
  private static final List<String> OPEN_STREAMS = List.of("/dev/stdout", "/dev/stderr", "/dev/fd");

  private final Path name;
  private final Path target;
  private final Path draft;
  private final FileChannel channel;
  private final Writer writer;

  private OutputFile(Path name) throws IOException {
    this.name = name;
    boolean exists = Files.exists(name);
    if (exists
        && (!Files.isRegularFile(name) || OPEN_STREAMS.stream().anyMatch(name::startsWith))) {
      target = name;
      draft = name;
      channel = FileChannel.open(name, WRITE, APPEND);
    } else {
      target = exists ? name.toRealPath() : name;
      draft =
          target.resolveSibling(
              ".gpu-sched-%x.tmp".formatted(ThreadLocalRandom.current().nextLong()));
      draft.toFile().deleteOnExit();
      channel = FileChannel.open(draft, CREATE_NEW, WRITE);
      PosixFileAttributeView old = Files.getFileAttributeView(target, PosixFileAttributeView.class);
      if (exists && old != null) {
        Files.setPosixFilePermissions(draft, old.readAttributes().permissions());
      }
    }
    writer = new BufferedWriter(new OutputStreamWriter(new Bytes(), UTF_8));
  }

  /**
   * Starts the file.
   *
   * @throws BadInputException if it cannot be written there
   */
  static OutputFile create(Path name) {
    if (Files.isDirectory(name)) {
      throw new BadInputException("cannot write " + name + ": it is a folder");
    }
    try {
      return new OutputFile(name);
    } catch (IOException e) {
      throw new BadInputException(cannotWrite(name, e));
    }
  }

  /** Returns whether two names lead to one regular file, or would once it is made. */
  static boolean isSame(Path first, Path second) throws IOException {
    if (Files.exists(first) && Files.exists(second)) {
      return Files.isRegularFile(first) && Files.isSameFile(first, second);
    }
    return first.toAbsolutePath().normalize().equals(second.toAbsolutePath().normalize());
  }

  Writer writer() {
    return writer;
  }

  /**
   * Gets all that was written onto the disk. After this, little can keep the file from appearing.
   */
  void finish() throws IOException {
    writer.flush();
    try {
      if (isDraft()) {
        channel.force(false);
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** Gives the finished file its name. */
  void publish() throws IOException {
    try {
      channel.close();
      if (isDraft()) {
        Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      throw failure(e);
    }
  }

  /** Discards the file, unless it was published. */
  @Override
  public void close() throws IOException {
    channel.close();
    if (isDraft()) {
      Files.deleteIfExists(draft);
    }
  }

  private boolean isDraft() {
    return !draft.equals(target);
  }

  private IOException failure(IOException cause) {
    return new IOException(cannotWrite(name, cause), cause);
  }

  private static String cannotWrite(Path name, IOException cause) {
    return "cannot write " + name + ": " + TextFile.causeOf(cause);
  }

  /** Puts the file's name into the message of a failed write. */
  private final class Bytes extends FilterOutputStream {
    Bytes() {
      super(Channels.newOutputStream(channel));
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
      try {
        out.write(bytes, offset, length);
      } catch (IOException e) {
        throw failure(e);
      }
    }
  }
}
