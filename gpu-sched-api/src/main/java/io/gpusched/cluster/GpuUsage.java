package io.gpusched.cluster;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.resource.Quantities;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A device, and how much of it is granted or reserved. Outside use is part of the device.
 * Immutable.
 */
public final class GpuUsage {
  private final Gpu gpu;
  private final long shareMillis;
  private final long memoryBytes;
  private final int slots;

  private GpuUsage(Builder builder) {
    gpu = builder.gpu;
    shareMillis = builder.shareMillis;
    memoryBytes = builder.memoryBytes;
    slots = Math.max(builder.slots, shareMillis > 0 || memoryBytes > 0 ? 1 : 0);
  }

  /** Returns a device of which nothing is granted. */
  public static GpuUsage idle(Gpu gpu) {
    return builder(gpu).build();
  }

  /** Returns a device that is granted whole: all its compute, memory and slots. */
  public static GpuUsage whole(Gpu gpu) {
    return builder(gpu)
        .shareMillis(1000)
        .memoryBytes(gpu.memoryBytes().orElse(0))
        .slots(gpu.slots().orElse(Gpu.MAX_SLOTS))
        .build();
  }

  /** Returns a builder with nothing granted. */
  public static Builder builder(Gpu gpu) {
    return new Builder(gpu);
  }

  /** Returns a builder that starts from this usage. */
  public Builder toBuilder() {
    return builder(gpu).shareMillis(shareMillis).memoryBytes(memoryBytes).slots(slots);
  }

  /** Returns the device. */
  public Gpu gpu() {
    return gpu;
  }

  /** Returns the compute that is taken, in thousandths of the device. */
  public long shareMillis() {
    return shareMillis;
  }

  /** Returns the memory that is taken, including what shares imply. */
  public long memoryBytes() {
    return memoryBytes;
  }

  /** Returns the slots that are taken: one for each slice, and all for a whole grant. */
  public int slots() {
    return slots;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GpuUsage that
        && gpu.equals(that.gpu)
        && shareMillis == that.shareMillis
        && memoryBytes == that.memoryBytes
        && slots == that.slots;
  }

  @Override
  public int hashCode() {
    return Objects.hash(gpu, shareMillis, memoryBytes, slots);
  }

  @Override
  public String toString() {
    return "%s: share %s, memory %s, slots %d"
        .formatted(
            gpu.id(), Quantities.formatMillis(shareMillis), Quantities.format(memoryBytes), slots);
  }

  /** Builds a {@link GpuUsage}. Not thread-safe. */
  public static final class Builder {
    private final Gpu gpu;
    private long shareMillis;
    private long memoryBytes;
    private int slots;

    private Builder(Gpu gpu) {
      this.gpu = requireNonNull(gpu, "gpu");
    }

    /** Sets {@link GpuUsage#shareMillis()}. It implies no memory here: set that too. */
    public Builder shareMillis(long shareMillis) {
      this.shareMillis = Checks.range("used share", shareMillis, 0, Integer.MAX_VALUE);
      return this;
    }

    /** Sets {@link GpuUsage#memoryBytes()}. */
    public Builder memoryBytes(long bytes) {
      memoryBytes = Checks.range("used memory", bytes, 0, Gpu.MAX_MEMORY_BYTES);
      return this;
    }

    /** Sets {@link GpuUsage#slots()}. It is raised to 1 if any compute or memory is taken. */
    public Builder slots(int slots) {
      this.slots = Checks.range("used slots", slots, 0, Integer.MAX_VALUE);
      return this;
    }

    /** Returns the usage. */
    public GpuUsage build() {
      return new GpuUsage(this);
    }
  }
}
