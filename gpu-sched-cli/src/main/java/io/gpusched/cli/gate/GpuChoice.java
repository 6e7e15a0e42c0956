package io.gpusched.cli.gate;

import static java.util.stream.Collectors.joining;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.gate.GpuGate;
import io.gpusched.io.BadInputException;
import io.gpusched.resource.Quantities;
import java.nio.file.Path;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The GPUs that the options mean: devices where there is a driver, and plain names if not.
 *
 * @param source the open driver, or null if there is none
 */
record GpuChoice(List<String> plainNames, List<Gpu> devices, @Nullable DeviceSource source)
    implements AutoCloseable {
  /** Takes all the visible devices if there are no names. */
  static GpuChoice resolve(List<String> names, DeviceSourceProvider driver) {
    DeviceSource source;
    try {
      source = driver.open();
    } catch (DeviceException noDriver) {
      if (names.isEmpty()) {
        throw new BadInputException(
            "--gpus needs a driver, or --gpu with the names to choose among: "
                + noDriver.getMessage());
      }
      return new GpuChoice(names, List.of(), null);
    }
    try {
      DeviceSnapshot host = source.snapshot();
      List<Gpu> devices =
          names.isEmpty()
              ? host.devices().stream().map(Device::gpu).toList()
              : names.stream().map(name -> find(host, name)).toList();
      return new GpuChoice(List.of(), devices, source);
    } catch (RuntimeException e) {
      source.close();
      throw e;
    }
  }

  /** Returns those that could ever serve, or throws if they are fewer than {@code count}. */
  GpuChoice suitable(int count, long leastBytes) {
    if (leastBytes > 0 && source == null) {
      throw new BadInputException("--gpu-memory needs a driver, to tell the GPUs' sizes");
    }
    List<Gpu> kept =
        devices.stream()
            .filter(gpu -> gpu.isHealthy() && gpu.computeMode() != ComputeMode.PROHIBITED)
            .filter(gpu -> gpu.memoryBytes().orElse(0) >= leastBytes)
            .toList();
    int found = kept.size() + plainNames.size();
    if (found < count) {
      throw new BadInputException(
          "--gpus %d can never be met: %d of %d GPUs are usable%s"
              .formatted(
                  count,
                  found,
                  devices.size() + plainNames.size(),
                  leastBytes > 0 ? " and have " + Quantities.format(leastBytes) + " or more" : ""));
    }
    return new GpuChoice(plainNames, kept, source);
  }

  /** Opens each GPU's gate, and tells {@code opened} the GPU's id and the gate. */
  void openGates(GpuGates.Builder settings, Path directory, BiConsumer<String, GpuGate> opened) {
    plainNames.forEach(name -> opened.accept(name.strip(), settings.shared(directory, name)));
    devices.forEach(device -> opened.accept(device.id(), settings.shared(directory, device)));
  }

  @Override
  public void close() {
    if (source != null) {
      source.close();
    }
  }

  private static Gpu find(DeviceSnapshot host, String name) {
    return host.find(name.strip())
        .map(Device::gpu)
        .orElseThrow(
            () ->
                new BadInputException(
                    "--gpu " + name + " is not one of this host's visible GPUs: " + list(host)));
  }

  private static String list(DeviceSnapshot host) {
    return host.devices().isEmpty()
        ? "there are none"
        : host.devices().stream()
            .map(device -> device.gpu().index() + " (" + device.id() + ")")
            .collect(joining(", "));
  }
}
