package io.gpusched.cli.gate;

import static java.util.stream.Collectors.joining;

import io.gpusched.cluster.Gpu;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.gate.GpuGate;
import io.gpusched.io.BadInputException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** The GPUs that {@code --gpu} means: devices where there is a driver, and plain names if not. */
record GpuChoice(List<String> plainNames, List<Gpu> devices) {
  static GpuChoice resolve(List<String> names, DeviceSourceProvider driver) {
    if (names.isEmpty()) {
      throw new BadInputException("--gpu names no GPU");
    }
    DeviceSource source;
    try {
      source = driver.open();
    } catch (DeviceException noDriver) {
      return new GpuChoice(names, List.of());
    }
    try (source) {
      DeviceSnapshot host = source.snapshot();
      return new GpuChoice(List.of(), names.stream().map(name -> find(host, name)).toList());
    }
  }

  /** Returns the variables that point the command at the devices whose gates it is under. */
  Map<String, String> environment() {
    return devices.isEmpty()
        ? Map.of()
        : Map.of("CUDA_VISIBLE_DEVICES", devices.stream().map(Gpu::id).collect(joining(",")));
  }

  /**
   * Adds the gates to {@code gates}, in an order that every process agrees on, so that two which
   * need the same exclusive GPUs do not each own one and wait for the other.
   */
  void openGates(GpuGates.Builder settings, Path directory, List<GpuGate> gates) {
    plainNames.forEach(name -> gates.add(settings.shared(directory, name)));
    devices.forEach(device -> gates.add(settings.shared(directory, device)));
    gates.sort(Comparator.comparing(GpuGate::gpuId));
    for (int i = 1; i < gates.size(); i++) {
      if (gates.get(i).gpuId().equals(gates.get(i - 1).gpuId())) {
        throw new BadInputException("--gpu names GPU " + gates.get(i).gpuId() + " twice");
      }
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
