package io.gpusched.core.gate.intercept;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The private directory of one intercepted command. It has the library, the sockets over which that
 * reaches {@code run}, and a marker that the library maps before it loads the driver.
 */
public record InterceptDirectory(Path path) {
  static final String WORK = "work";
  static final String MEMORY = "memory";
  static final String MARKER = "marker";
  static final String PREFIX = "gpu-sched-intercept-";
  private static final String RETIRED = "retired";
  private static final String BYPASSED = "bypassed";

  /**
   * Makes one, or throws with the reason why nothing can be intercepted on this host.
   *
   * @param memoryLimit in bytes for each GPU, or 0 for none
   */
  public static InterceptDirectory create(long memoryLimit) throws IOException {
    InterceptDirectory directory;
    try {
      directory = new InterceptDirectory(Files.createTempDirectory(PREFIX).toRealPath());
    } catch (IOException e) {
      throw new IOException(
          "no directory can be made in " + System.getProperty("java.io.tmpdir"), e);
    }
    try {
      ForwardingLibrary.write(directory.path, memoryLimit);
      Files.createFile(directory.path.resolve(MARKER));
      // Only a trial shows whether the path is short enough for a socket.
      directory.listen(WORK).close();
      return directory;
    } catch (IOException e) {
      directory.delete();
      throw e;
    }
  }

  /**
   * Returns the variables that make a program and its children take the library for the driver.
   * Either would do, but scripts often set one of them afresh.
   */
  public Map<String, String> environment() {
    String library = path.resolve(ForwardingLibrary.SONAME).toString();
    // What the user preloads stays first, as AddressSanitizer insists on being.
    return Map.of(
        "LD_PRELOAD", list(System.getenv("LD_PRELOAD"), library),
        "LD_LIBRARY_PATH", list(path.toString(), System.getenv("LD_LIBRARY_PATH")));
  }

  /** Returns whether {@link WorkServer#retire} has been called, in any process. */
  public boolean isRetired() {
    return Files.exists(path.resolve(RETIRED));
  }

  boolean isWhole() {
    return Files.exists(path.resolve(WORK));
  }

  /** Says which process, now ended, went around the library, if one has left word of that. */
  public Optional<String> reportedBypass() {
    Path link = path.resolve(BYPASSED);
    try {
      return Files.isSymbolicLink(link)
          ? Optional.of(
              "process " + Files.readSymbolicLink(link) + " had loaded the driver by itself")
          : Optional.empty();
    } catch (IOException deleted) {
      return Optional.empty();
    }
  }

  void retire() throws IOException {
    if (Files.exists(path)) {
      Files.write(path.resolve(RETIRED), new byte[0]);
    }
  }

  public void delete() throws IOException {
    try (DirectoryStream<Path> files = Files.newDirectoryStream(path)) {
      for (Path file : files) {
        Files.deleteIfExists(file);
      }
      Files.deleteIfExists(path);
    } catch (NoSuchFileException gone) {
      // A cleaner of temporary files was first.
    }
  }

  /** Takes over a socket's name in one step, so that the library never finds it missing. */
  ServerSocketChannel listen(String name) throws IOException {
    Path draft = path.resolve("%08x".formatted(ProcessHandle.current().pid()));
    ServerSocketChannel server = ServerSocketChannel.open(StandardProtocolFamily.UNIX);
    try {
      server.bind(UnixDomainSocketAddress.of(draft));
      Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      return server;
    } catch (IOException e) {
      server.close();
      throw e;
    }
  }

  private static String list(@Nullable String first, @Nullable String second) {
    return Stream.of(first, second)
        .filter(part -> part != null && !part.isEmpty())
        .collect(joining(":"));
  }
}
