package io.gpusched.nvml.source;

import io.gpusched.nvml.inventory.CudaView;
import java.time.Duration;
import java.util.Optional;
import java.util.Set;

/** What a source is opened with. */
public record Settings(
    CudaView view,
    Duration pollInterval,
    Set<Long> ignoredXids,
    Optional<Duration> forgetXidsAfter) {
  /** The XIDs that a faulty program causes on a sound card. */
  private static final Set<Long> APPLICATION_XIDS = Set.of(13L, 31L, 43L, 45L, 68L, 109L);

  /** Returns the defaults. */
  public static Settings defaults() {
    return new Settings(
        CudaView.ofEnvironment(), Duration.ofSeconds(1), APPLICATION_XIDS, Optional.empty());
  }
}
