package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.boxed;
import static io.gpusched.io.json.Fields.ifGiven;
import static io.gpusched.io.json.Fields.unless;

import io.gpusched.cluster.Gpu;
import io.gpusched.request.GpuClaim;
import org.jspecify.annotations.Nullable;

/** The JSON form of a {@link GpuClaim}. */
record ClaimForm(
    Integer count,
    boolean whole,
    boolean anySize,
    int shareMicros,
    @Nullable Long memoryBytes,
    @Nullable Integer memoryShareMillis,
    @Nullable String vendor,
    @Nullable String migProfile,
    GpuClaim.@Nullable Stage stage) {
  private static final Gpu CARD = Gpu.builder("0", 0).build();

  static ClaimForm of(GpuClaim claim) {
    return new ClaimForm(
        claim.count(),
        claim.isWhole(),
        !claim.isWhole() && claim.takesAllOf(CARD),
        claim.isWhole() ? 0 : claim.shareMicros(),
        boxed(claim.memoryBytes()),
        boxed(claim.memoryShareMillis()),
        claim.vendor().orElse(null),
        claim.migProfile().orElse(null),
        unless(claim.stage(), GpuClaim.Stage.MAIN));
  }

  GpuClaim value() {
    if (memoryBytes != null && memoryShareMillis != null) {
      throw new IllegalArgumentException("a claim has memoryBytes or memoryShareMillis, not both");
    }
    GpuClaim.Builder claim = anySize ? GpuClaim.devices(count).toBuilder() : GpuClaim.builder();
    claim.count(count).whole(whole).share((double) shareMicros / GpuClaim.WHOLE_MICROS);
    ifGiven(memoryBytes, claim::memoryBytes);
    ifGiven(memoryShareMillis, claim::memoryShareMillis);
    ifGiven(vendor, claim::vendor);
    ifGiven(migProfile, claim::migProfile);
    ifGiven(stage, claim::stage);
    return claim.build();
  }
}
