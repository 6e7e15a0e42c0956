package io.gpusched.core.gate.intercept;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Makes the copy of the C library that passes for this host's CUDA driver. */
final class ForwardingLibrary {
  static final String SONAME = "libcuda.so.1";

  private static final String RESOURCE = "libintercept-linux-x86_64.so";

  // These describe the struct in settings.h.
  private static final String DRIVER_PLACEHOLDER = "gpu-sched puts the driver's path here";
  private static final int PATH_BYTES = 4096;

  private ForwardingLibrary() {}

  /** Writes it into a directory, or throws with the reason why it could not be used. */
  static void write(Path directory, long memoryLimit) throws IOException {
    byte[] bytes = built();
    Path driver = findDriver();
    ByteBuffer library = ByteBuffer.wrap(bytes);
    new DynamicSymbols(library).renameFunctions(functionsOf(driver));
    int paths = new String(bytes, ISO_8859_1).indexOf(DRIVER_PLACEHOLDER);
    library.putLong(paths - Long.BYTES, memoryLimit);
    library.put(paths, (driver + "\0").getBytes(UTF_8));
    library.put(paths + PATH_BYTES, (directory + "\0").getBytes(UTF_8));
    Path copy = Files.write(directory.resolve(SONAME), bytes);
    Files.createSymbolicLink(directory.resolve("libcuda.so"), copy.getFileName());
    if (!tracePreloading(copy.toString()).contains(copy + " (0x")) {
      throw new IOException(
          "no library can be loaded from "
              + directory.getParent()
              + ", so name another directory with JAVA_OPTS=-Djava.io.tmpdir=DIR");
    }
  }

  private static byte[] built() throws IOException {
    try (InputStream library = ForwardingLibrary.class.getResourceAsStream(RESOURCE)) {
      if (library == null) {
        throw new IOException("gpu-sched was built with no C compiler, or not on Linux on x86-64");
      }
      return library.readAllBytes();
    }
  }

  private static Path findDriver() throws IOException {
    Matcher found =
        Pattern.compile("libcuda\\.so\\.1 => (.+) \\(0x").matcher(tracePreloading(SONAME));
    if (!found.find()) {
      throw new IOException("there is no CUDA driver, " + SONAME);
    }
    return Path.of(found.group(1)).toRealPath();
  }

  /** Asks the dynamic loader what it would load, as {@code ldd} does. Nothing is run. */
  private static String tracePreloading(String library) throws IOException {
    ProcessBuilder trace = new ProcessBuilder("/bin/sh", "-c", "").redirectErrorStream(true);
    trace.environment().putAll(Map.of("LD_TRACE_LOADED_OBJECTS", "1", "LD_PRELOAD", library));
    try (InputStream output = trace.start().getInputStream()) {
      return new String(output.readAllBytes(), UTF_8);
    }
  }

  private static List<String> functionsOf(Path driver) throws IOException {
    try (FileChannel file = FileChannel.open(driver)) {
      return new DynamicSymbols(file.map(FileChannel.MapMode.READ_ONLY, 0, file.size()))
          .functions().stream().filter(name -> !name.startsWith("_")).toList();
    }
  }
}
