package io.gpusched.nvml;

import static java.util.Objects.requireNonNull;

import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSource;
import io.gpusched.nvml.inventory.CudaView;
import io.gpusched.nvml.source.NvmlSource;
import io.gpusched.nvml.source.Settings;
import java.time.Duration;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import org.slf4j.LoggerFactory;

/**
 * Opens the NVIDIA GPUs of this host. It needs Linux on x86-64 and the driver, but no CUDA toolkit.
 * It creates no CUDA context, so it takes no GPU memory and does not occupy an exclusive GPU.
 *
 * <p>The first open in a JVM sets the system property {@code org.bytedeco.javacpp.loadLibraries} to
 * false for a moment. Do not let another thread load a JavaCPP library at the same time.
 *
 * <p>Thread-safe. Each source has one daemon thread until it is closed, and a second one while it
 * is calling listeners.
 */
public final class Nvml {
  private Nvml() {}

  /**
   * Opens the GPUs that {@code CUDA_VISIBLE_DEVICES} leaves visible, which may be none.
   *
   * @throws DeviceException if there is no working driver; the message says what is missing
   */
  public static DeviceSource open() {
    return builder().open();
  }

  /** Like {@link #open()}, but returns empty if there is no working driver. */
  public static Optional<DeviceSource> tryOpen() {
    try {
      return Optional.of(open());
    } catch (DeviceException e) {
      LoggerFactory.getLogger(Nvml.class).debug("No NVIDIA GPUs: {}", e.getMessage());
      return Optional.empty();
    }
  }

  /** Like {@link #open()}, but ignores {@code CUDA_VISIBLE_DEVICES}. */
  public static DeviceSource openAll() {
    return builder().allDevices().open();
  }

  /** Starts describing a source with other than the default settings. */
  public static Builder builder() {
    return new Builder();
  }

  /**
   * Describes a source. Not thread-safe. A bad value fails at once with {@link
   * IllegalArgumentException}.
   */
  public static final class Builder {
    private final Settings defaults = Settings.defaults();
    private final Set<Long> ignoredXids = new HashSet<>(defaults.ignoredXids());
    private CudaView view = defaults.view();
    private Duration pollInterval = defaults.pollInterval();
    private Optional<Duration> forgetXidsAfter = defaults.forgetXidsAfter();

    private Builder() {}

    /**
     * Takes the devices that {@code list} names, in place of those in {@code CUDA_VISIBLE_DEVICES},
     * whose syntax it has. CUDA ordinals are then unknown, unless the two are the same.
     */
    public Builder visibleDevices(String list) {
      view = CudaView.of(Optional.of(requireNonNull(list, "list")));
      return this;
    }

    /**
     * Takes every device. CUDA ordinals are then unknown if {@code CUDA_VISIBLE_DEVICES} is set.
     */
    public Builder allDevices() {
      view = CudaView.of(Optional.empty());
      return this;
    }

    /**
     * Sets how often the devices are read while anyone listens, to find those that are lost or
     * back. The default is 1 s, and less than 100 ms acts as 100 ms. XIDs do not wait for it.
     */
    public Builder pollInterval(Duration interval) {
      pollInterval = positive("pollInterval", interval);
      return this;
    }

    /** Ignores these XIDs, besides the application errors 13, 31, 43, 45, 68 and 109. */
    public Builder ignoreXids(int... xids) {
      for (int xid : xids) {
        if (xid < 0) {
          throw new IllegalArgumentException("an XID must be at least 0, but is " + xid);
        }
        ignoredXids.add((long) xid);
      }
      return this;
    }

    /**
     * Makes a device healthy again once it has had no XID for this long. By default it stays
     * unhealthy until {@link DeviceSource#clearFault}.
     */
    public Builder forgetXidsAfter(Duration quiet) {
      forgetXidsAfter = Optional.of(positive("forgetXidsAfter", quiet));
      return this;
    }

    private static Duration positive(String field, Duration value) {
      if (requireNonNull(value, field).isNegative() || value.isZero()) {
        throw new IllegalArgumentException(field + " must be above zero, but is " + value);
      }
      return value;
    }

    /**
     * Opens a source, which the caller closes.
     *
     * @throws DeviceException if there is no working driver; the message says what is missing
     */
    public DeviceSource open() {
      return NvmlSource.open(
          new Settings(view, pollInterval, Set.copyOf(ignoredXids), forgetXidsAfter));
    }
  }
}
