package io.gpusched.core.gate.file;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.SplittableRandom;

/** The number by which gates know this process. */
final class ThisProcess {
  static final long PID_NAMESPACE = pidNamespace();

  /**
   * Derived, not drawn, so that every class loader finds the same one with no state between them.
   * The PID namespace and the start time tell apart processes that have the same PID.
   */
  static final long ID = derive();

  private ThisProcess() {}

  private static long derive() {
    ProcessHandle self = ProcessHandle.current();
    long started = self.info().startInstant().map(Instant::toEpochMilli).orElse(0L);
    return mix(mix(mix(self.pid()) ^ started) ^ PID_NAMESPACE);
  }

  private static long mix(long value) {
    return new SplittableRandom(value).nextLong();
  }

  private static long pidNamespace() {
    try {
      return (Long) Files.getAttribute(Path.of("/proc/self/ns/pid"), "unix:ino");
    } catch (IOException | UnsupportedOperationException noNamespaces) {
      return 0;
    }
  }
}
