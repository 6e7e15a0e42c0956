package io.gpusched.cluster;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.check.MigProfiles;
import io.gpusched.resource.Quantities;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** One schedulable device: a GPU, or a MIG instance of one. Immutable. */
public final class Gpu {
  /** The most memory that a device, or a claim on one, may name: 1 PiB. */
  public static final long MAX_MEMORY_BYTES = 1L << 50;

  /** The most sharers that a device may have. A device with no limit on slots admits this many. */
  public static final int MAX_SLOTS = 1_000_000;

  private final String id;
  private final int index;
  private final String vendor;
  private final Optional<String> model;
  private final OptionalLong memoryBytes;
  private final boolean healthy;
  private final ComputeMode computeMode;
  private final OptionalInt slots;
  private final Optional<String> linkGroup;
  private final OptionalInt numaNode;
  private final Optional<String> migProfile;
  private final int cardShareMillis;
  private final long outsideMemoryBytes;
  private final int outsideProcesses;

  private Gpu(Builder builder) {
    id = builder.id;
    index = builder.index;
    vendor = builder.vendor;
    model = builder.model;
    memoryBytes = builder.memoryBytes;
    healthy = builder.healthy;
    computeMode = builder.computeMode;
    slots = builder.slots;
    linkGroup = builder.linkGroup;
    numaNode = builder.numaNode;
    migProfile = builder.migProfile;
    cardShareMillis = builder.cardShareMillis;
    outsideMemoryBytes = builder.outsideMemoryBytes;
    outsideProcesses = builder.outsideProcesses;
  }

  /** Returns a builder of a healthy, unused NVIDIA device of unknown model and size. */
  public static Builder builder(String id, int index) {
    return new Builder().id(id).index(index);
  }

  /** Returns a builder that starts from this device. */
  public Builder toBuilder() {
    Builder builder = builder(id, index);
    builder.vendor = vendor;
    builder.model = model;
    builder.memoryBytes = memoryBytes;
    builder.healthy = healthy;
    builder.computeMode = computeMode;
    builder.slots = slots;
    builder.linkGroup = linkGroup;
    builder.numaNode = numaNode;
    builder.migProfile = migProfile;
    builder.cardShareMillis = cardShareMillis;
    builder.outsideMemoryBytes = outsideMemoryBytes;
    builder.outsideProcesses = outsideProcesses;
    return builder;
  }

  /** Returns the stable id, unique on its node: the UUID on real hardware. */
  public String id() {
    return id;
  }

  /** Returns the position on its node, unique there. Ties between devices go to the lowest. */
  public int index() {
    return index;
  }

  /** Returns the vendor in lower case, such as {@code nvidia}, {@code amd} or {@code intel}. */
  public String vendor() {
    return vendor;
  }

  /** Returns the model, if known. A device of unknown model meets no constraint on models. */
  public Optional<String> model() {
    return model;
  }

  /** Returns the usable memory, if known. If not, the device takes no claim that names memory. */
  public OptionalLong memoryBytes() {
    return memoryBytes;
  }

  /** Returns whether the device works. An unhealthy one admits nothing new. */
  public boolean isHealthy() {
    return healthy;
  }

  /** Returns how many processes the driver admits. */
  public ComputeMode computeMode() {
    return computeMode;
  }

  /** Returns the most slices that may share the device, or empty if there is no limit. */
  public OptionalInt slots() {
    return slots;
  }

  /** Returns the name shared by the devices of this node that have a fast link to each other. */
  public Optional<String> linkGroup() {
    return linkGroup;
  }

  /** Returns the NUMA node, if known. */
  public OptionalInt numaNode() {
    return numaNode;
  }

  /**
   * Returns its profile, such as {@code 1g.10gb}, if it is a MIG instance. An instance goes whole
   * to one claim, which names that profile or memory alone.
   */
  public Optional<String> migProfile() {
    return migProfile;
  }

  /**
   * Returns whether it is a MIG instance or another fixed part of a card. It goes whole to one
   * claim.
   */
  public boolean isPartOfACard() {
    return cardShareMillis < 1000 || migProfile.isPresent();
  }

  /** Returns how much of a card it is, in thousandths and rounded down. */
  public int cardShareMillis() {
    return cardShareMillis;
  }

  /** Returns the memory used by processes that were not started from an allocation. */
  public long outsideMemoryBytes() {
    return outsideMemoryBytes;
  }

  /** Returns how many processes that were not started from an allocation have the device open. */
  public int outsideProcesses() {
    return outsideProcesses;
  }

  /** Returns whether an outside process uses the device, which then cannot be granted whole. */
  public boolean isUsedOutside() {
    return outsideProcesses > 0 || outsideMemoryBytes > 0;
  }

  private List<Object> fields() {
    return List.of(
        id,
        index,
        vendor,
        model,
        memoryBytes,
        healthy,
        computeMode,
        slots,
        linkGroup,
        numaNode,
        migProfile,
        cardShareMillis,
        outsideMemoryBytes,
        outsideProcesses);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Gpu that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(", ", "Gpu[", "]").add(id);
    model.ifPresent(text::add);
    migProfile.ifPresent(text::add);
    memoryBytes.ifPresent(bytes -> text.add(Quantities.format(bytes)));
    slots.ifPresent(count -> text.add(count + " slots"));
    if (computeMode != ComputeMode.DEFAULT) {
      text.add(computeMode.toString());
    }
    if (isUsedOutside()) {
      text.add(Quantities.format(outsideMemoryBytes) + " used outside");
    }
    return (healthy ? text : text.add("unhealthy")).toString();
  }

  /** Builds a {@link Gpu}. Not thread-safe. */
  public static final class Builder {
    private String id = "";
    private int index;
    private String vendor = "nvidia";
    private Optional<String> model = Optional.empty();
    private OptionalLong memoryBytes = OptionalLong.empty();
    private boolean healthy = true;
    private ComputeMode computeMode = ComputeMode.DEFAULT;
    private OptionalInt slots = OptionalInt.empty();
    private Optional<String> linkGroup = Optional.empty();
    private OptionalInt numaNode = OptionalInt.empty();
    private Optional<String> migProfile = Optional.empty();
    private int cardShareMillis = 1000;
    private long outsideMemoryBytes;
    private int outsideProcesses;

    private Builder() {}

    /** Sets {@link Gpu#id()}. It may hold no comma, which parts ids in the environment. */
    public Builder id(String id) {
      if (Checks.name("GPU id", id).contains(",")) {
        throw Checks.invalid("GPU id", "free of commas", Checks.quote(id));
      }
      this.id = id;
      return this;
    }

    /** Sets {@link Gpu#index()}. */
    public Builder index(int index) {
      this.index = Checks.range("GPU index", index, 0, Integer.MAX_VALUE);
      return this;
    }

    /** Sets {@link Gpu#vendor()}. The default is {@code nvidia}. */
    public Builder vendor(String vendor) {
      this.vendor = Checks.name("GPU vendor", vendor).toLowerCase(Locale.ROOT);
      return this;
    }

    /** Sets {@link Gpu#model()}. */
    public Builder model(String model) {
      this.model = Optional.of(Checks.name("GPU model", model));
      return this;
    }

    /** Sets {@link Gpu#memoryBytes()} from a quantity such as {@code 80Gi}. */
    public Builder memory(String quantity) {
      return memoryBytes(Checks.about("GPU memory", () -> Quantities.parse(quantity)));
    }

    /** Sets {@link Gpu#memoryBytes()}. */
    public Builder memoryBytes(long bytes) {
      memoryBytes = OptionalLong.of(Checks.range("GPU memory", bytes, 1, MAX_MEMORY_BYTES));
      return this;
    }

    /** Sets {@link Gpu#isHealthy()}. */
    public Builder healthy(boolean healthy) {
      this.healthy = healthy;
      return this;
    }

    /** Sets {@link Gpu#computeMode()}. */
    public Builder computeMode(ComputeMode computeMode) {
      this.computeMode = requireNonNull(computeMode, "computeMode");
      return this;
    }

    /** Sets {@link Gpu#slots()}. */
    public Builder slots(int slots) {
      this.slots = OptionalInt.of(Checks.range("GPU slots", slots, 1, MAX_SLOTS));
      return this;
    }

    /** Sets {@link Gpu#linkGroup()}. */
    public Builder linkGroup(String linkGroup) {
      this.linkGroup = Optional.of(Checks.name("link group", linkGroup));
      return this;
    }

    /** Sets {@link Gpu#numaNode()}. */
    public Builder numaNode(int numaNode) {
      this.numaNode = OptionalInt.of(Checks.range("NUMA node", numaNode, 0, Integer.MAX_VALUE));
      return this;
    }

    /** Makes it a MIG instance of a card that has seven compute slices, as most have. */
    public Builder migProfile(String profile) {
      return migProfile(profile, MigProfiles.USUAL_SLICES);
    }

    /** Makes it a MIG instance of a card that has this many compute slices, as an A30 has four. */
    public Builder migProfile(String profile, int cardSlices) {
      String name = MigProfiles.check(profile);
      int slices = MigProfiles.slices(name);
      Checks.range("the slices of a card that holds " + name, cardSlices, slices, 1000);
      migProfile = Optional.of(name);
      cardShareMillis = 1000 * slices / cardSlices;
      return this;
    }

    /** Makes it a fixed part of a card, as one of a device plugin's time slices is. */
    public Builder cardShareMillis(int millis) {
      cardShareMillis = Checks.range("the share of a card in thousandths", millis, 1, 1000);
      return this;
    }

    /** Sets {@link Gpu#outsideMemoryBytes()}. */
    public Builder outsideMemoryBytes(long bytes) {
      outsideMemoryBytes = Checks.range("outside memory", bytes, 0, MAX_MEMORY_BYTES);
      return this;
    }

    /** Sets {@link Gpu#outsideProcesses()}. */
    public Builder outsideProcesses(int count) {
      outsideProcesses = Checks.range("outside processes", count, 0, Integer.MAX_VALUE);
      return this;
    }

    /** Returns the device. */
    public Gpu build() {
      return new Gpu(this);
    }
  }
}
