package io.gpusched.device;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Gpu;
import io.gpusched.resource.Quantities;
import java.util.Objects;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A process that has a device open for compute. Immutable. */
public final class GpuProcess {
  private final long pid;
  private final OptionalLong memoryBytes;

  private GpuProcess(long pid, OptionalLong memoryBytes) {
    this.pid = Checks.range("pid", pid, 0, Long.MAX_VALUE);
    this.memoryBytes = memoryBytes;
  }

  /** Returns a process whose use of memory is unknown. */
  public static GpuProcess of(long pid) {
    return new GpuProcess(pid, OptionalLong.empty());
  }

  /** Returns a process that uses {@code memoryBytes} of the device. */
  public static GpuProcess of(long pid, long memoryBytes) {
    Checks.range("process memory", memoryBytes, 0, Gpu.MAX_MEMORY_BYTES);
    return new GpuProcess(pid, OptionalLong.of(memoryBytes));
  }

  /** Returns the id as the driver gives it. Inside a container that may be the host's. */
  public long pid() {
    return pid;
  }

  /** Returns the device memory that it uses, if known. */
  public OptionalLong memoryBytes() {
    return memoryBytes;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GpuProcess that
        && pid == that.pid
        && memoryBytes.equals(that.memoryBytes);
  }

  @Override
  public int hashCode() {
    return Objects.hash(pid, memoryBytes);
  }

  @Override
  public String toString() {
    String memory = memoryBytes.isPresent() ? Quantities.format(memoryBytes.getAsLong()) : "?";
    return "pid " + pid + " (" + memory + ")";
  }
}
