package io.gpusched.device;

import static java.util.Objects.requireNonNull;

import io.gpusched.check.Checks;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A host's devices, read one after another. Immutable. */
public final class DeviceSnapshot {
  private final List<Device> devices;
  private final Resources hostResources;
  private final Optional<String> driverVersion;
  private final List<String> warnings;

  private DeviceSnapshot(Builder builder) {
    devices =
        builder.devices.stream()
            .sorted(Comparator.comparingInt(device -> device.gpu().index()))
            .toList();
    hostResources = builder.hostResources;
    driverVersion = builder.driverVersion;
    warnings = builder.warnings;
    toNode("of this snapshot", OwnProcesses.all()); // Refuses what no node could hold.
  }

  /** Returns a builder of a snapshot that has nothing. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns a builder that starts from this snapshot. */
  public Builder toBuilder() {
    Builder builder = builder().devices(devices).hostResources(hostResources).warnings(warnings);
    builder.driverVersion = driverVersion;
    return builder;
  }

  /** Returns the devices, by index. A card in MIG mode is not among them, but its instances are. */
  public List<Device> devices() {
    return devices;
  }

  /**
   * Returns the device that a user means by {@code name}: its id in any case, else its index in
   * decimal, else the start of exactly one id. Digits alone are never taken as the start of an id.
   */
  public Optional<Device> find(String name) {
    requireNonNull(name, "name");
    Predicate<Device> shorthand =
        name.matches("[0-9]*")
            ? device -> Integer.toString(device.gpu().index()).equals(name)
            : device -> device.id().regionMatches(true, 0, name, 0, name.length());
    return only(device -> device.id().equals(name))
        .or(() -> only(device -> device.id().equalsIgnoreCase(name)))
        .or(() -> only(shorthand));
  }

  private Optional<Device> only(Predicate<Device> test) {
    List<Device> found = devices.stream().filter(test).toList();
    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
  }

  /** Returns what the host has besides GPUs, such as {@code cpu} and {@code memory}. */
  public Resources hostResources() {
    return hostResources;
  }

  /** Returns the version of the driver, if known. */
  public Optional<String> driverVersion() {
    return driverVersion;
  }

  /** Returns what an operator should know, such as why a card is left out: one sentence each. */
  public List<String> warnings() {
    return warnings;
  }

  /**
   * Returns a node with the host's resources, and each device as {@link Device#gpu(OwnProcesses)}.
   */
  public Node toNode(String name, OwnProcesses own) {
    requireNonNull(own, "own");
    return Node.builder(name)
        .resources(hostResources)
        .gpus(devices.stream().map(device -> device.gpu(own)).toList())
        .build();
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof DeviceSnapshot that
        && devices.equals(that.devices)
        && hostResources.equals(that.hostResources)
        && driverVersion.equals(that.driverVersion)
        && warnings.equals(that.warnings);
  }

  @Override
  public int hashCode() {
    return Objects.hash(devices, hostResources, driverVersion, warnings);
  }

  @Override
  public String toString() {
    return "DeviceSnapshot[%s, %s, warnings %s]".formatted(hostResources, devices, warnings);
  }

  /** Builds a {@link DeviceSnapshot}. Not thread-safe. */
  public static final class Builder {
    private List<Device> devices = List.of();
    private Resources hostResources = Resources.builder().build();
    private Optional<String> driverVersion = Optional.empty();
    private List<String> warnings = List.of();

    private Builder() {}

    /** Replaces {@link DeviceSnapshot#devices()}. */
    public Builder devices(List<Device> devices) {
      this.devices = List.copyOf(devices);
      return this;
    }

    /** Sets {@link DeviceSnapshot#hostResources()}. */
    public Builder hostResources(Resources resources) {
      hostResources = requireNonNull(resources, "resources");
      return this;
    }

    /** Sets {@link DeviceSnapshot#driverVersion()}. */
    public Builder driverVersion(String version) {
      driverVersion = Optional.of(Checks.name("driver version", version));
      return this;
    }

    /** Replaces {@link DeviceSnapshot#warnings()}. */
    public Builder warnings(List<String> warnings) {
      this.warnings = List.copyOf(warnings);
      return this;
    }

    /**
     * Returns the snapshot.
     *
     * @throws IllegalArgumentException if two devices share an id or an index
     */
    public DeviceSnapshot build() {
      return new DeviceSnapshot(this);
    }
  }
}
