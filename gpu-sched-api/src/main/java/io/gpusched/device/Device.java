package io.gpusched.device;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Gpu;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One reading of a GPU or a MIG instance: what it is, and how it is used. An empty value means
 * unknown, never zero. Immutable.
 */
public final class Device {
  /** Idle cards and MIG instances show some memory in use that belongs to the driver. */
  private static final long DRIVER_OVERHEAD_BYTES = 128L << 20;

  private final Gpu gpu;
  private final Optional<String> fault;
  private final OptionalInt cudaOrdinal;
  private final Optional<String> parentId;
  private final Optional<String> pciBusId;
  private final OptionalInt minorNumber;
  private final OptionalInt activeLinks;
  private final OptionalLong usedMemoryBytes;
  private final OptionalInt utilizationPercent;
  private final Optional<List<GpuProcess>> processes;

  private Device(Builder builder) {
    fault = builder.fault;
    gpu =
        builder.gpu.toBuilder()
            .healthy(fault.isEmpty())
            .outsideMemoryBytes(0)
            .outsideProcesses(0)
            .build();
    cudaOrdinal = builder.cudaOrdinal;
    parentId = builder.parentId;
    pciBusId = builder.pciBusId;
    minorNumber = builder.minorNumber;
    activeLinks = builder.activeLinks;
    usedMemoryBytes = builder.usedMemoryBytes;
    utilizationPercent = builder.utilizationPercent;
    processes = builder.processes;
  }

  /** Returns a builder of a reading of {@code gpu} in which all else is unknown. */
  public static Builder builder(Gpu gpu) {
    return new Builder().gpu(gpu);
  }

  /** Returns a builder that starts from this reading. */
  public Builder toBuilder() {
    Builder builder = builder(gpu);
    builder.fault = fault;
    builder.cudaOrdinal = cudaOrdinal;
    builder.parentId = parentId;
    builder.pciBusId = pciBusId;
    builder.minorNumber = minorNumber;
    builder.activeLinks = activeLinks;
    builder.usedMemoryBytes = usedMemoryBytes;
    builder.utilizationPercent = utilizationPercent;
    builder.processes = processes;
    return builder;
  }

  /** Returns the id of {@link #gpu()}. */
  public String id() {
    return gpu.id();
  }

  /** Returns the device with its health and mode, and with no outside use. */
  public Gpu gpu() {
    return gpu;
  }

  /**
   * Returns the device with its outside use: the processes that are not in {@code own}, and their
   * memory. Used memory that no process accounts for goes to the processes of unknown size, and is
   * outside use if any of them is. If there are none, it is outside use from 128 MiB up, and the
   * driver's own overhead below that.
   */
  public Gpu gpu(OwnProcesses own) {
    requireNonNull(own, "own");
    int outsiders = 0;
    long outsideBytes = 0;
    long unlistedBytes = usedMemoryBytes.orElse(0);
    boolean unsizedOwn = false;
    boolean unsizedOutsider = false;
    for (GpuProcess process : processes.orElse(List.of())) {
      long bytes = process.memoryBytes().orElse(0);
      unlistedBytes = Math.max(0, unlistedBytes - bytes);
      if (own.contains(process.pid())) {
        unsizedOwn |= process.memoryBytes().isEmpty();
      } else {
        unsizedOutsider |= process.memoryBytes().isEmpty();
        outsiders++;
        outsideBytes = Math.min(outsideBytes + bytes, Gpu.MAX_MEMORY_BYTES);
      }
    }
    boolean hiddenOutsider =
        !unsizedOwn && !own.ownsUnlistedMemory() && unlistedBytes >= DRIVER_OVERHEAD_BYTES;
    if (unsizedOutsider || hiddenOutsider) {
      outsideBytes += unlistedBytes;
    }
    return gpu.toBuilder()
        .outsideProcesses(outsiders)
        .outsideMemoryBytes(Math.min(outsideBytes, gpu.memoryBytes().orElse(Gpu.MAX_MEMORY_BYTES)))
        .build();
  }

  /** Returns why the device is unhealthy, or empty if it is healthy. */
  public Optional<String> fault() {
    return fault;
  }

  /** Returns the number by which CUDA code in this process selects the device, if known. */
  public OptionalInt cudaOrdinal() {
    return cudaOrdinal;
  }

  /** Returns the id of the card that this is a MIG instance of, or empty if it is a whole card. */
  public Optional<String> parentId() {
    return parentId;
  }

  /** Returns the card's PCI address, such as {@code 00000000:3B:00.0}, if known. */
  public Optional<String> pciBusId() {
    return pciBusId;
  }

  /** Returns the N of the card's device file, such as {@code /dev/nvidiaN}, if known. */
  public OptionalInt minorNumber() {
    return minorNumber;
  }

  /** Returns how many NVLinks are up, if known. {@link Gpu#linkGroup()} says where they lead. */
  public OptionalInt activeLinks() {
    return activeLinks;
  }

  /** Returns how much of {@link Gpu#memoryBytes()} anyone uses, if known. */
  public OptionalLong usedMemoryBytes() {
    return usedMemoryBytes;
  }

  /** Returns the part of the driver's last sample period in which a kernel ran, if known. */
  public OptionalInt utilizationPercent() {
    return utilizationPercent;
  }

  /** Returns the compute processes, or empty if the driver would not list them. */
  public Optional<List<GpuProcess>> processes() {
    return processes;
  }

  private List<Object> fields() {
    return List.of(
        gpu,
        fault,
        cudaOrdinal,
        parentId,
        pciBusId,
        minorNumber,
        activeLinks,
        usedMemoryBytes,
        utilizationPercent,
        processes);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Device that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    return "Device[%s%s, processes %s]"
        .formatted(
            gpu,
            fault.map(text -> ", " + text).orElse(""),
            processes.map(Object::toString).orElse("unknown"));
  }

  /** Builds a {@link Device}. Not thread-safe. */
  public static final class Builder {
    private Gpu gpu = Gpu.builder("0", 0).build();
    private Optional<String> fault = Optional.empty();
    private OptionalInt cudaOrdinal = OptionalInt.empty();
    private Optional<String> parentId = Optional.empty();
    private Optional<String> pciBusId = Optional.empty();
    private OptionalInt minorNumber = OptionalInt.empty();
    private OptionalInt activeLinks = OptionalInt.empty();
    private OptionalLong usedMemoryBytes = OptionalLong.empty();
    private OptionalInt utilizationPercent = OptionalInt.empty();
    private Optional<List<GpuProcess>> processes = Optional.empty();

    private Builder() {}

    /** Sets {@link Device#gpu()} and takes its health. Its outside use is dropped. */
    public Builder gpu(Gpu gpu) {
      this.gpu = requireNonNull(gpu, "gpu");
      return gpu.isHealthy() ? healthy() : fault(fault.orElse("marked as unhealthy"));
    }

    /** Makes the device unhealthy, and sets {@link Device#fault()}. */
    public Builder fault(String reason) {
      fault = Optional.of(Checks.name("fault", reason));
      return this;
    }

    /** Makes the device healthy. */
    public Builder healthy() {
      fault = Optional.empty();
      return this;
    }

    /** Sets {@link Device#cudaOrdinal()}. */
    public Builder cudaOrdinal(int ordinal) {
      cudaOrdinal = OptionalInt.of(Checks.range("CUDA ordinal", ordinal, 0, Integer.MAX_VALUE));
      return this;
    }

    /** Sets {@link Device#parentId()}. */
    public Builder parentId(String id) {
      parentId = Optional.of(Checks.name("parent id", id));
      return this;
    }

    /** Sets {@link Device#pciBusId()}. */
    public Builder pciBusId(String address) {
      pciBusId = Optional.of(Checks.name("PCI bus id", address));
      return this;
    }

    /** Sets {@link Device#minorNumber()}. */
    public Builder minorNumber(int number) {
      minorNumber = OptionalInt.of(Checks.range("minor number", number, 0, Integer.MAX_VALUE));
      return this;
    }

    /** Sets {@link Device#activeLinks()}. */
    public Builder activeLinks(int count) {
      activeLinks = OptionalInt.of(Checks.range("active links", count, 0, Integer.MAX_VALUE));
      return this;
    }

    /** Sets {@link Device#usedMemoryBytes()}. */
    public Builder usedMemoryBytes(long bytes) {
      usedMemoryBytes =
          OptionalLong.of(Checks.range("used memory", bytes, 0, Gpu.MAX_MEMORY_BYTES));
      return this;
    }

    /** Sets {@link Device#utilizationPercent()}, from 0 to 100. */
    public Builder utilizationPercent(int percent) {
      utilizationPercent = OptionalInt.of(Checks.range("utilization", percent, 0, 100));
      return this;
    }

    /** Sets {@link Device#processes()}. */
    public Builder processes(List<GpuProcess> processes) {
      this.processes = Optional.of(List.copyOf(processes));
      return this;
    }

    /** Returns the reading. */
    public Device build() {
      return new Device(this);
    }
  }
}
