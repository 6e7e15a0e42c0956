package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.gpusched.gate.GateException;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** A directory of gates. Whoever may write to it may use them. */
public final class GateDirectory {
  private static final String TABLE_SUFFIX = ".gate";

  /**
   * Where all users of a host meet. On Linux it is not in /tmp, since a service may have one of its
   * own, and cleaners delete old files there.
   */
  public static final Path FOR_ALL_USERS =
      Path.of(
          System.getProperty("os.name").equals("Linux") ? "/dev/shm" : "/tmp", "gpu-sched-gates");

  private static final int PRIVATE = 0700;

  /** As in /tmp, anyone may add files, and not delete those of others. */
  private static final int PUBLIC = 01777;

  private final Path path;

  private GateDirectory(Path path) {
    this.path = path;
  }

  /** Names a directory that need not exist. */
  static GateDirectory at(Path directory) {
    return new GateDirectory(directory);
  }

  /** Opens a directory, making it if it does not exist. Any but the default one is made private. */
  static GateDirectory open(Path directory) {
    Path path = withoutTrailingDots(directory.toAbsolutePath());
    try {
      if (!Files.exists(path, NOFOLLOW_LINKS)) {
        create(path, path.equals(FOR_ALL_USERS) ? PUBLIC : PRIVATE);
      }
      BasicFileAttributes found =
          Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
      if (!found.isDirectory()) {
        throw new GateException(
            "the gate directory "
                + path
                + (found.isSymbolicLink() ? " is a symbolic link" : " is not a directory"));
      }
      return new GateDirectory(path);
    } catch (IOException e) {
      throw failure("create the gate directory " + path, e);
    } catch (UnsupportedOperationException e) {
      throw new GateException("a shared gate needs a POSIX file system, unlike " + path, e);
    }
  }

  /** Returns the ids of the gates in a directory, in order. It creates nothing. */
  public static List<String> gpuIds(Path directory) {
    return Files.notExists(directory, NOFOLLOW_LINKS)
        ? List.of()
        : open(directory).gpus().stream().map(GpuName::toString).sorted().toList();
  }

  List<GpuName> gpus() {
    List<GpuName> gpus = new ArrayList<>();
    for (String name : names()) {
      if (name.endsWith(TABLE_SUFFIX)) {
        try {
          GpuName gpu =
              GpuName.ofFileStem(name.substring(0, name.length() - TABLE_SUFFIX.length()));
          if (tableName(gpu).equals(name)) {
            gpus.add(gpu);
          }
        } catch (IllegalArgumentException notOurs) {
          // No gate could have made a file of this name.
        }
      }
    }
    return gpus;
  }

  static String tableName(GpuName gpu) {
    return gpu.fileStem() + TABLE_SUFFIX;
  }

  Path resolve(String name) {
    return path.resolve(name);
  }

  List<String> names() {
    List<String> names = new ArrayList<>();
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(path)) {
      for (Path entry : entries) {
        names.add(path.relativize(entry).toString());
      }
    } catch (IOException e) {
      throw failure("list the gate directory " + path, e);
    } catch (DirectoryIteratorException e) {
      throw failure("list the gate directory " + path, Objects.requireNonNull(e.getCause()));
    }
    return names;
  }

  BasicFileAttributes attributes(String name) throws IOException {
    return Files.readAttributes(resolve(name), BasicFileAttributes.class, NOFOLLOW_LINKS);
  }

  boolean has(String name) {
    return Files.exists(resolve(name), NOFOLLOW_LINKS);
  }

  FileChannel openFile(String name, OpenOption... options) throws IOException {
    try (OpenDirectory open = OpenDirectory.of(path)) {
      return open.open(name, options);
    }
  }

  /** Creates a file that all who can write to the directory can use, whatever the umask. */
  FileChannel createFile(String name) throws IOException {
    try (OpenDirectory open = OpenDirectory.of(path)) {
      String mode = PosixFilePermissions.toString(open.view(".").readAttributes().permissions());
      FileChannel channel = open.open(name, CREATE_NEW, WRITE);
      try {
        open.view(name)
            .setPermissions(
                PosixFilePermissions.fromString(
                    "rw-"
                        + (mode.charAt(4) == 'w' ? "rw-" : "---")
                        + (mode.charAt(7) == 'w' ? "rw-" : "---")));
        return channel;
      } catch (IOException e) {
        channel.close();
        throw e;
      }
    }
  }

  /** Deletes a file if it can. */
  void discard(String name) {
    try (OpenDirectory open = OpenDirectory.of(path)) {
      open.delete(name);
    } catch (IOException e) {
      // Such as another user's file in a sticky directory. Unlocked, it does no harm.
      System.getLogger(GateDirectory.class.getName()).log(Level.DEBUG, "Cannot delete " + name, e);
    }
  }

  /** Returns an error whose message has the cause in words, which the JDK's often lack. */
  static GateException failure(String action, IOException cause) {
    String reason;
    if (cause instanceof AccessDeniedException) {
      reason = "permission denied";
    } else if (cause instanceof NoSuchFileException) {
      reason = "no such file or directory";
    } else if (cause instanceof FileAlreadyExistsException inTheWay) {
      reason = inTheWay.getFile() + " is in the way";
    } else if (cause instanceof FileSystemException known && known.getReason() != null) {
      reason = known.getReason();
    } else {
      reason = cause.toString();
    }
    return new GateException("cannot " + action + ": " + reason, cause);
  }

  /** Renames a draft into place, so that no one finds the directory before it has its mode. */
  static void create(Path path, int mode) throws IOException {
    Path parent = requireNonNull(path.getParent());
    if (!Files.isDirectory(parent)) {
      Files.createDirectories(parent);
    }
    Path draft = Files.createTempDirectory(parent, ".gpu-sched");
    try {
      // A directory that hands down its group must go on doing so.
      int setGroupId = (Integer) Files.getAttribute(draft, "unix:mode") & 02000;
      Files.setAttribute(draft, "unix:mode", mode | setGroupId);
      Files.move(draft, path);
    } catch (FileSystemException e) {
      if (!Files.exists(path, NOFOLLOW_LINKS)) {
        throw e;
      }
      // Another process was faster. The caller checks what it made.
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static Path withoutTrailingDots(Path path) {
    Path parent = path.getParent();
    return parent != null && path.endsWith(".") ? withoutTrailingDots(parent) : path;
  }
}
