package io.gpusched.core.ledger;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;

/** What devices must have in common to take the same claims when they have the same free. */
public record DeviceKind(
    String vendor,
    Optional<String> model,
    OptionalLong memoryBytes,
    OptionalInt slots,
    ComputeMode mode,
    Optional<String> migProfile,
    int cardShareMillis) {

  static DeviceKind of(Gpu gpu) {
    return new DeviceKind(
        gpu.vendor(),
        gpu.model(),
        gpu.memoryBytes(),
        gpu.slots(),
        gpu.computeMode(),
        gpu.migProfile(),
        gpu.cardShareMillis());
  }

  /** Returns whether a device, if it were empty, could serve a claim of a shape. */
  public static boolean couldServe(Gpu gpu, Shape shape, GpuClaim claim) {
    return Fit.suits(gpu, shape, claim) && claim.memoryBytesOn(gpu) <= gpu.memoryBytes().orElse(0);
  }
}
