package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.boxed;
import static io.gpusched.io.json.Fields.ifGiven;
import static io.gpusched.io.json.Fields.unless;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import org.jspecify.annotations.Nullable;

/** The JSON form of a {@link Gpu}. */
record GpuForm(
    String id,
    Integer index,
    @Nullable String vendor,
    @Nullable String model,
    @Nullable Long memoryBytes,
    @Nullable Boolean healthy,
    @Nullable ComputeMode computeMode,
    @Nullable Integer slots,
    @Nullable String linkGroup,
    @Nullable Integer numaNode,
    @Nullable String migProfile,
    @Nullable Integer cardShareMillis,
    long outsideMemoryBytes,
    int outsideProcesses) {
  private static final int WHOLE = 1000;

  static GpuForm of(Gpu gpu) {
    return new GpuForm(
        gpu.id(),
        gpu.index(),
        unless(gpu.vendor(), "nvidia"),
        gpu.model().orElse(null),
        boxed(gpu.memoryBytes()),
        unless(gpu.isHealthy(), true),
        unless(gpu.computeMode(), ComputeMode.DEFAULT),
        boxed(gpu.slots()),
        gpu.linkGroup().orElse(null),
        boxed(gpu.numaNode()),
        gpu.migProfile().orElse(null),
        gpu.isPartOfACard() ? gpu.cardShareMillis() : null,
        gpu.outsideMemoryBytes(),
        gpu.outsideProcesses());
  }

  Gpu value() {
    Gpu.Builder gpu =
        Gpu.builder(id, index)
            .outsideMemoryBytes(outsideMemoryBytes)
            .outsideProcesses(outsideProcesses);
    ifGiven(vendor, gpu::vendor);
    ifGiven(model, gpu::model);
    ifGiven(memoryBytes, gpu::memoryBytes);
    ifGiven(healthy, gpu::healthy);
    ifGiven(computeMode, gpu::computeMode);
    ifGiven(slots, gpu::slots);
    ifGiven(linkGroup, gpu::linkGroup);
    ifGiven(numaNode, gpu::numaNode);
    // The share is known, so a card is taken to have any number of slices that the profile needs.
    ifGiven(
        migProfile,
        cardShareMillis == null ? gpu::migProfile : profile -> gpu.migProfile(profile, WHOLE));
    ifGiven(cardShareMillis, gpu::cardShareMillis);
    return gpu.build();
  }
}
