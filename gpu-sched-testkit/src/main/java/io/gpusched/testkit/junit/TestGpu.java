package io.gpusched.testkit.junit;

import static java.util.stream.Collectors.joining;

import io.gpusched.device.Device;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * The GPUs that a test has to itself. It is a parameter of a test marked {@link RequiresGpu} or
 * {@link MultiProcess}, or of its {@code BeforeEach} and {@code AfterEach} methods. Immutable.
 */
public final class TestGpu {
  private final List<Device> devices;
  private final Path gateDirectory;

  TestGpu(List<Device> devices, Path gateDirectory) {
    this.devices = List.copyOf(devices);
    this.gateDirectory = gateDirectory;
  }

  /** Returns the first of {@link #devices()}. */
  public Device device() {
    return devices.get(0);
  }

  /** Returns as many devices as the test asked for, by index, as they were before it waited. */
  public List<Device> devices() {
    return devices;
  }

  /** Returns the directory of the gates that the test holds. */
  public Path gateDirectory() {
    return gateDirectory;
  }

  /**
   * Returns the variables that give a child process these GPUs and their gates: {@code
   * CUDA_VISIBLE_DEVICES} and {@code GPU_SCHED_GATE_DIR}.
   */
  public Map<String, String> environment() {
    return Map.of(
        "CUDA_VISIBLE_DEVICES",
        devices.stream().map(Device::id).collect(joining(",")),
        "GPU_SCHED_GATE_DIR",
        gateDirectory.toString());
  }

  @Override
  public String toString() {
    return "TestGpu" + devices.stream().map(Device::id).toList();
  }
}
