package io.gpusched.request;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.check.MigProfiles;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Quantities;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A wish for some whole GPUs, or for a slice on each of some distinct GPUs. Immutable.
 *
 * <p>A slice takes one slot, and names a compute share, memory, both or neither. A share alone
 * takes the same share of memory. Memory alone takes no compute.
 *
 * <p>A MIG instance is taken whole, by a claim that names its profile or bytes of memory alone.
 */
public final class GpuClaim {
  /**
   * When in a replica's life a claim is in use. Claims that never overlap reuse each other's room.
   */
  public enum Stage {
    /** Before the main work, alongside only the sidecars that are listed earlier. */
    INIT,
    /** From its place in the list until the end. */
    SIDECAR,
    /** During the main work. */
    MAIN
  }

  /** A whole device, in the unit of {@link #shareMicros()}. */
  public static final int WHOLE_MICROS = 1_000_000;

  private static final int WHOLE_MILLIS = 1000;

  private final int count;
  private final boolean whole;
  private final boolean anySize;
  private final int shareMicros;
  private final OptionalLong memoryBytes;
  private final OptionalInt memoryShareMillis;
  private final Optional<String> vendor;
  private final Optional<String> migProfile;
  private final Stage stage;

  private GpuClaim(Builder builder) {
    count = builder.count;
    whole = builder.whole;
    anySize = builder.anySize;
    shareMicros = builder.shareMicros;
    memoryBytes = builder.memoryBytes;
    memoryShareMillis = builder.memoryShareMillis;
    vendor = builder.vendor;
    migProfile = builder.migProfile;
    stage = builder.stage;
    if (migProfile.isPresent()
        && (whole || shareMicros > 0 || memoryBytes.isPresent() || memoryShareMillis.isPresent())) {
      throw new IllegalArgumentException(
          "a claim on a MIG profile cannot also be on whole GPUs, a share or memory");
    }
    if (anySize && (whole || migProfile.isPresent())) {
      throw new IllegalArgumentException(
          "a claim on devices of any size cannot also be on whole GPUs or a MIG profile");
    }
    if ((whole || anySize)
        && (shareMicros > 0 || memoryBytes.isPresent() || memoryShareMillis.isPresent())) {
      throw new IllegalArgumentException("a claim on whole GPUs cannot name a share or memory");
    }
  }

  /** Returns a claim on whole GPUs, which are shared with no one. */
  public static GpuClaim whole(int count) {
    return builder().count(count).whole(true).build();
  }

  /** Returns a claim on a share, from 0 to 1, of one GPU's compute and memory. */
  public static GpuClaim share(double share) {
    return builder().share(share).build();
  }

  /** Returns a claim on one GPU's memory, such as {@code 4Gi}, and none of its compute. */
  public static GpuClaim memory(String quantity) {
    return builder().memory(quantity).build();
  }

  /** Returns a claim on one MIG instance of a profile, such as {@code 1g.10gb}. */
  public static GpuClaim mig(String profile) {
    return builder().migProfile(profile).build();
  }

  /**
   * Returns a claim on devices of any size, each taken whole: cards, MIG instances or time slices.
   * It suits a host that only counts devices, and is charged for those that it gets.
   */
  public static GpuClaim devices(int count) {
    Builder builder = builder().count(count);
    builder.anySize = true;
    return builder.build();
  }

  /** Returns a claim on one sharing slot and nothing else. */
  public static GpuClaim slot() {
    return builder().build();
  }

  /** Returns a builder that starts from {@link #slot()}. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts from this claim. */
  public Builder toBuilder() {
    Builder builder = builder().count(count).whole(whole).stage(stage);
    builder.anySize = anySize;
    builder.shareMicros = shareMicros;
    builder.memoryBytes = memoryBytes;
    builder.memoryShareMillis = memoryShareMillis;
    builder.vendor = vendor;
    builder.migProfile = migProfile;
    return builder;
  }

  /** Returns the number of distinct devices. */
  public int count() {
    return count;
  }

  /** Returns whether each device is taken whole. */
  public boolean isWhole() {
    return whole;
  }

  /** Returns the compute taken on each device, in millionths. */
  public int shareMicros() {
    return whole ? WHOLE_MICROS : shareMicros;
  }

  /**
   * Returns the same in thousandths, as a queue is charged: 1000 if whole. It is rounded down, but
   * is 0 only if no compute is taken.
   */
  public int shareMillis() {
    return shareMicros() == 0 ? 0 : Math.max(1, shareMicros() / 1000);
  }

  /** Returns the memory named for each device, if it was given in bytes. */
  public OptionalLong memoryBytes() {
    return memoryBytes;
  }

  /** Returns the memory named for each device, if it was given in thousandths of the device. */
  public OptionalInt memoryShareMillis() {
    return memoryShareMillis;
  }

  /** Returns whether the claim names some memory, and so needs a device of known size. */
  public boolean namesMemory() {
    return memoryBytes.orElse(0) > 0 || memoryShareMillis.orElse(0) > 0;
  }

  /** Returns the vendor that the devices must have, or empty for any. */
  public Optional<String> vendor() {
    return vendor;
  }

  /** Returns the profile of the MIG instances that it asks for by name. */
  public Optional<String> migProfile() {
    return migProfile;
  }

  /** Returns whether it leaves nothing of a device to others. */
  public boolean takesAllOf(Gpu gpu) {
    return whole || anySize || gpu.isPartOfACard();
  }

  /** Returns whether it can have a {@linkplain Gpu#isPartOfACard part of a card}. */
  public boolean acceptsMig() {
    return anySize || migProfile.isPresent() || (shareMicros == 0 && memoryBytes.orElse(0) > 0);
  }

  /** Returns when the claim is in use. */
  public Stage stage() {
    return stage;
  }

  /** Returns the memory taken on {@code gpu}. What a share implies is rounded down. */
  public long memoryBytesOn(Gpu gpu) {
    if (takesAllOf(gpu)) {
      return Math.max(memoryBytes.orElse(0), gpu.memoryBytes().orElse(0));
    }
    if (memoryBytes.isPresent()) {
      return memoryBytes.getAsLong();
    }
    long size = gpu.memoryBytes().orElse(0);
    long micros =
        memoryShareMillis.isPresent() ? 1000L * memoryShareMillis.getAsInt() : shareMicros();
    // In two parts, since the plain product could pass 64 bits.
    return size / WHOLE_MICROS * micros + size % WHOLE_MICROS * micros / WHOLE_MICROS;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GpuClaim that
        && count == that.count
        && whole == that.whole
        && anySize == that.anySize
        && shareMicros == that.shareMicros
        && memoryBytes.equals(that.memoryBytes)
        && memoryShareMillis.equals(that.memoryShareMillis)
        && vendor.equals(that.vendor)
        && migProfile.equals(that.migProfile)
        && stage == that.stage;
  }

  @Override
  public int hashCode() {
    return Objects.hash(
        count,
        whole,
        anySize,
        shareMicros,
        memoryBytes,
        memoryShareMillis,
        vendor,
        migProfile,
        stage.name());
  }

  @Override
  public String toString() {
    StringJoiner slice =
        new StringJoiner(" and ").setEmptyValue(whole ? "whole" : anySize ? "device" : "slot");
    migProfile.ifPresent(slice::add);
    if (shareMicros > 0) {
      slice.add(BigDecimal.valueOf(shareMicros, 6).stripTrailingZeros().toPlainString());
    }
    memoryBytes.ifPresent(bytes -> slice.add(Quantities.format(bytes)));
    memoryShareMillis.ifPresent(
        millis -> slice.add(Quantities.formatMillis(millis) + " of memory"));
    return count
        + " x "
        + slice
        + vendor.map(name -> " " + name).orElse("")
        + (stage == Stage.MAIN ? "" : " (" + stage + ")");
  }

  /** Builds a {@link GpuClaim}. Not thread-safe. */
  public static final class Builder {
    private int count = 1;
    private boolean whole;
    private boolean anySize;
    private int shareMicros;
    private OptionalLong memoryBytes = OptionalLong.empty();
    private OptionalInt memoryShareMillis = OptionalInt.empty();
    private Optional<String> vendor = Optional.empty();
    private Optional<String> migProfile = Optional.empty();
    private Stage stage = Stage.MAIN;

    private Builder() {}

    /** Sets {@link GpuClaim#count()}. The default is 1. */
    public Builder count(int count) {
      this.count = Checks.range("GPU count", count, 1, Node.MAX_GPUS);
      return this;
    }

    /** Sets {@link GpuClaim#isWhole()}. */
    public Builder whole(boolean whole) {
      this.whole = whole;
      return this;
    }

    /**
     * Sets the compute share, from 0 to 1. It is rounded down to a millionth, so that three thirds
     * fit, but not to 0.
     */
    public Builder share(double share) {
      if (!(share >= 0 && share <= 1)) {
        throw Checks.invalid("GPU share", "from 0 to 1", share);
      }
      // Six more places absorb binary noise, so that 0.7 + 0.1 is 800,000 millionths and not
      // 799,999.
      BigDecimal micros =
          BigDecimal.valueOf(share * WHOLE_MICROS).setScale(6, RoundingMode.HALF_UP);
      shareMicros = Math.max(share > 0 ? 1 : 0, micros.intValue());
      return this;
    }

    /** Sets the compute share in thousandths. */
    public Builder shareMillis(int millis) {
      shareMicros = 1000 * Checks.range("GPU share in thousandths", millis, 0, WHOLE_MILLIS);
      return this;
    }

    /** Names the memory on each device, as a quantity such as {@code 4Gi}. */
    public Builder memory(String quantity) {
      return memoryBytes(Checks.about("GPU memory", () -> Quantities.parse(quantity)));
    }

    /** Names the memory on each device in bytes, in place of any memory named before. */
    public Builder memoryBytes(long bytes) {
      memoryBytes = OptionalLong.of(Checks.range("GPU memory", bytes, 0, Gpu.MAX_MEMORY_BYTES));
      memoryShareMillis = OptionalInt.empty();
      return this;
    }

    /** Names the memory in thousandths of each device, in place of any memory named before. */
    public Builder memoryShareMillis(int millis) {
      memoryShareMillis =
          OptionalInt.of(Checks.range("GPU memory in thousandths", millis, 0, WHOLE_MILLIS));
      memoryBytes = OptionalLong.empty();
      return this;
    }

    /** Sets {@link GpuClaim#vendor()}. */
    public Builder vendor(String vendor) {
      this.vendor = Optional.of(Checks.name("GPU vendor", vendor).toLowerCase(Locale.ROOT));
      return this;
    }

    /** Sets {@link GpuClaim#migProfile()}. */
    public Builder migProfile(String profile) {
      migProfile = Optional.of(MigProfiles.check(profile));
      return this;
    }

    /** Sets {@link GpuClaim#stage()}. The default is {@link Stage#MAIN}. */
    public Builder stage(Stage stage) {
      this.stage = requireNonNull(stage, "stage");
      return this;
    }

    /**
     * Returns the claim.
     *
     * @throws IllegalArgumentException if it is whole or names a MIG profile, and names anything
     *     else too
     */
    public GpuClaim build() {
      return new GpuClaim(this);
    }
  }
}
