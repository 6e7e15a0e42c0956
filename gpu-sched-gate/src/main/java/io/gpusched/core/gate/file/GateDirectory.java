package io.gpusched.core.gate.file;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.gpusched.gate.GateException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** A directory of gates. Whoever may write to it may use them. */
public final class GateDirectory {
  private static final String TABLE_SUFFIX = ".gate";
  private static final Set<PosixFilePermission> PRIVATE =
      PosixFilePermissions.fromString("rwx------");

  private final Path path;

  private GateDirectory(Path path) {
    this.path = path;
  }

  /** Opens a directory, making it private to the user if it does not exist. */
  static GateDirectory open(Path directory) {
    Path path = withoutTrailingDots(directory.toAbsolutePath());
    try {
      if (!Files.exists(path, NOFOLLOW_LINKS)) {
        create(path);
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

  /** Returns a directory in {@code parent} that belongs to this user and that only they can use. */
  public static Path privateTo(Path parent) {
    try {
      // Asking the file system also works for a user who has no name, as in many containers.
      Path probe = Files.createTempFile(parent, "gpu-sched", ".owner");
      Object user = Files.getAttribute(probe, "unix:uid");
      Files.delete(probe);
      Path path = open(parent.resolve("gpu-sched-" + user)).path;
      if (!Files.getAttribute(path, "unix:uid", NOFOLLOW_LINKS).equals(user)
          || !PRIVATE.containsAll(Files.getPosixFilePermissions(path, NOFOLLOW_LINKS))) {
        throw new GateException(
            "the gate directory " + path + " must belong to this user and have mode 700");
      }
      return path;
    } catch (IOException e) {
      throw failure("create a private gate directory in " + parent, e);
    }
  }

  /** Returns the ids of the gates in a directory, in order. It creates nothing. */
  public static List<String> gpuIds(Path directory) {
    if (Files.notExists(directory, NOFOLLOW_LINKS)) {
      return List.of();
    }
    List<String> ids = new ArrayList<>();
    for (String name : open(directory).names()) {
      if (name.endsWith(TABLE_SUFFIX)) {
        String stem = name.substring(0, name.length() - TABLE_SUFFIX.length());
        try {
          GpuName gpu = GpuName.ofFileStem(stem);
          if (gpu.fileStem().equals(stem)) {
            ids.add(gpu.toString());
          }
        } catch (IllegalArgumentException notOurs) {
          // No gate could have made a file of this name.
        }
      }
    }
    return ids.stream().sorted().toList();
  }

  Path table(GpuName gpu) {
    return path.resolve(gpu.fileStem() + TABLE_SUFFIX);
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

  /** Creates a file that all who can write to the directory can use, whatever the umask. */
  FileChannel createFile(Path file) throws IOException {
    String mode =
        PosixFilePermissions.toString(
            Files.readAttributes(path, PosixFileAttributes.class).permissions());
    Set<PosixFilePermission> permissions =
        PosixFilePermissions.fromString(
            "rw-"
                + (mode.charAt(4) == 'w' ? "rw-" : "---")
                + (mode.charAt(7) == 'w' ? "rw-" : "---"));
    FileChannel channel =
        FileChannel.open(
            file, Set.of(CREATE_NEW, WRITE), PosixFilePermissions.asFileAttribute(permissions));
    try {
      Files.getFileAttributeView(file, PosixFileAttributeView.class, NOFOLLOW_LINKS)
          .setPermissions(permissions);
      return channel;
    } catch (IOException e) {
      channel.close();
      throw e;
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

  private static void create(Path path) throws IOException {
    Path parent = path.getParent();
    if (parent != null && !Files.isDirectory(parent)) {
      Files.createDirectories(parent);
    }
    try {
      Files.createDirectory(path, PosixFilePermissions.asFileAttribute(PRIVATE));
    } catch (FileAlreadyExistsException raced) {
      // Another process was faster. The caller checks what it made.
    }
  }

  private static Path withoutTrailingDots(Path path) {
    Path parent = path.getParent();
    return parent != null && path.endsWith(".") ? withoutTrailingDots(parent) : path;
  }
}
