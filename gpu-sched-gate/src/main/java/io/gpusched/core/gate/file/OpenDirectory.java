package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.SecureDirectoryStream;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * A directory that is held open while a file in it is written. Its owner may be another user, who
 * could otherwise swap it for a link and have this process write anywhere. Where the JDK cannot
 * work relative to an open directory, as on macOS, the path is only checked.
 */
final class OpenDirectory implements Closeable {
  private final Path path;
  private final DirectoryStream<Path> stream;

  @SuppressWarnings("StreamResourceLeak") // It is closed with this object.
  private OpenDirectory(Path path) throws IOException {
    this.path = path;
    stream = Files.newDirectoryStream(path);
  }

  static OpenDirectory of(Path path) throws IOException {
    OpenDirectory open = new OpenDirectory(path);
    try {
      BasicFileAttributes named =
          Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (!named.isDirectory()
          || !Objects.equals(named.fileKey(), open.view(".").readAttributes().fileKey())) {
        throw new FileSystemException(path.toString(), null, path + " was replaced, or is a link");
      }
      return open;
    } catch (IOException e) {
      open.close();
      throw e;
    }
  }

  /** Opens a file, and never follows a link. */
  FileChannel open(String name, OpenOption... options) throws IOException {
    Set<OpenOption> all = new HashSet<>(List.of(options));
    all.add(NOFOLLOW_LINKS);
    return stream instanceof SecureDirectoryStream<Path> secure
        ? (FileChannel) secure.newByteChannel(Path.of(name), all)
        : FileChannel.open(path.resolve(name), all);
  }

  void delete(String name) throws IOException {
    if (stream instanceof SecureDirectoryStream<Path> secure) {
      secure.deleteFile(Path.of(name));
    } else {
      Files.delete(path.resolve(name));
    }
  }

  PosixFileAttributeView view(String name) {
    return stream instanceof SecureDirectoryStream<Path> secure
        ? secure.getFileAttributeView(Path.of(name), PosixFileAttributeView.class, NOFOLLOW_LINKS)
        : Files.getFileAttributeView(
            path.resolve(name), PosixFileAttributeView.class, NOFOLLOW_LINKS);
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
