package io.gpusched.core.gate.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongSupplier;

/** The host's monotonic clock in nanoseconds, which reads the same in every process on it. */
public final class HostClock implements LongSupplier {
  public static final HostClock INSTANCE = new HostClock();

  private static final long OFFSET = readOffset();

  private HostClock() {}

  @Override
  public long getAsLong() {
    return System.nanoTime() - OFFSET;
  }

  /** Returns how far a Linux time namespace has shifted this process's clock. */
  static long offset(List<String> timeNamespaceOffsets) {
    for (String line : timeNamespaceOffsets) {
      String[] fields = line.strip().split("\\s+", 3);
      if (fields[0].equals("monotonic") || fields[0].equals("1")) {
        return Long.parseLong(fields[1]) * 1_000_000_000 + Long.parseLong(fields[2]);
      }
    }
    return 0;
  }

  private static long readOffset() {
    try {
      return offset(Files.readAllLines(Path.of("/proc/self/timens_offsets")));
    } catch (IOException noTimeNamespaces) {
      return 0;
    }
  }
}
