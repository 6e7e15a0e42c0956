package io.gpusched.cli.devices;

import static java.util.stream.Collectors.joining;

import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.GpuProcess;
import java.util.List;
import java.util.OptionalLong;
import java.util.StringJoiner;

/** The devices for people: a paragraph each, since a UUID alone fills half a line. */
final class DevicesText {
  private static final String UNKNOWN = "unknown";

  private DevicesText() {}

  static String render(DeviceSnapshot host) {
    int count = host.devices().size();
    StringBuilder text = new StringBuilder(count + (count == 1 ? " GPU" : " GPUs"));
    host.driverVersion().ifPresent(version -> text.append(", driver ").append(version));
    text.append(count == 0 ? ". --all also lists any that CUDA_VISIBLE_DEVICES hides.\n" : "\n");
    host.devices().forEach(device -> describe(device, text));
    return text.toString();
  }

  private static void describe(Device device, StringBuilder text) {
    Gpu gpu = device.gpu();
    text.append("\nGPU ").append(gpu.index()).append(": ").append(gpu.id()).append('\n');
    line(text, "model", gpu.model().orElse(UNKNOWN));
    device.parentId().ifPresent(id -> line(text, "part of", id));
    line(text, "memory", mib(gpu.memoryBytes()) + ", used " + mib(device.usedMemoryBytes()));
    device.utilizationPercent().ifPresent(percent -> line(text, "utilization", percent + "%"));
    line(text, "compute mode", gpu.computeMode().toString());
    line(text, "health", device.fault().map(fault -> "unhealthy: " + fault).orElse("healthy"));
    line(text, "links", links(device));
    device.pciBusId().ifPresent(address -> line(text, "PCI address", address));
    gpu.numaNode().ifPresent(node -> line(text, "NUMA node", Integer.toString(node)));
    line(text, "processes", device.processes().map(DevicesText::processes).orElse(UNKNOWN));
  }

  private static void line(StringBuilder text, String label, String value) {
    text.append("  %-13s %s".formatted(label, value)).append('\n');
  }

  private static String links(Device device) {
    StringJoiner links = new StringJoiner(", ").setEmptyValue("none reported");
    device.activeLinks().ifPresent(count -> links.add(count + " up"));
    device.gpu().linkGroup().ifPresent(group -> links.add("group " + group));
    return links.toString();
  }

  private static String processes(List<GpuProcess> processes) {
    return processes.isEmpty()
        ? "none"
        : processes.stream()
            .map(process -> "pid " + process.pid() + " (" + mib(process.memoryBytes()) + ")")
            .collect(joining(", "));
  }

  private static String mib(OptionalLong bytes) {
    return bytes.isPresent() ? (bytes.getAsLong() >> 20) + " MiB" : UNKNOWN;
  }
}
