package io.gpusched.core.gate.intercept;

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

/**
 * The private directory of one intercepted command. It has the library, the sockets over which that
 * reaches {@code run}, and a marker that the library maps before it loads the driver.
 */
public record InterceptDirectory(Path path) {
  static final String WORK = "work";
  static final String MEMORY = "memory";
  static final String MARKER = "marker";

  /**
   * Makes one, or throws with the reason why nothing can be intercepted on this host.
   *
   * @param memoryLimit in bytes for each GPU, or 0 for none
   */
  public static InterceptDirectory create(long memoryLimit) throws IOException {
    InterceptDirectory directory =
        new InterceptDirectory(Files.createTempDirectory("gpu-sched-").toRealPath());
    try {
      ForwardingLibrary.write(directory.path, memoryLimit);
      Files.createFile(directory.path.resolve(MARKER));
      // That this socket exists is what says that work is gated.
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
    return Map.ofEntries(
        putFirst("LD_PRELOAD", path.resolve(ForwardingLibrary.SONAME)),
        putFirst("LD_LIBRARY_PATH", path));
  }

  /** Returns false once {@link WorkServer#retire} has been called, in any process. */
  public boolean gatesWork() {
    return Files.exists(path.resolve(WORK));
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
    Path draft = path.resolve(name + ProcessHandle.current().pid());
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

  private static Map.Entry<String, String> putFirst(String variable, Path first) {
    String rest = System.getenv().getOrDefault(variable, "");
    return Map.entry(variable, first + (rest.isEmpty() ? "" : ":" + rest));
  }
}
