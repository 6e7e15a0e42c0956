package io.gpusched.cli.devices;

import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.GpuProcess;
import java.util.List;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** The devices as one JSON object for scripts. What is unknown is left out. */
final class DevicesJson {
  private DevicesJson() {}

  static String render(DeviceSnapshot host) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    host.driverVersion().ifPresent(version -> root.put("driverVersion", version));
    ArrayNode devices = root.putArray("devices");
    host.devices().forEach(device -> describe(device, devices.addObject()));
    host.warnings().forEach(root.putArray("warnings")::add);
    return root.toPrettyString() + "\n";
  }

  private static void describe(Device device, ObjectNode json) {
    Gpu gpu = device.gpu();
    json.put("index", gpu.index()).put("id", gpu.id());
    gpu.model().ifPresent(model -> json.put("model", model));
    gpu.memoryBytes().ifPresent(bytes -> json.put("memoryBytes", bytes));
    device.usedMemoryBytes().ifPresent(bytes -> json.put("usedMemoryBytes", bytes));
    device.utilizationPercent().ifPresent(percent -> json.put("utilizationPercent", percent));
    json.put("computeMode", gpu.computeMode().toString()).put("healthy", gpu.isHealthy());
    device.fault().ifPresent(fault -> json.put("fault", fault));
    device.activeLinks().ifPresent(links -> json.put("activeLinks", links));
    gpu.linkGroup().ifPresent(group -> json.put("linkGroup", group));
    gpu.numaNode().ifPresent(node -> json.put("numaNode", node));
    device.pciBusId().ifPresent(address -> json.put("pciBusId", address));
    device.parentId().ifPresent(id -> json.put("parentId", id));
    device.cudaOrdinal().ifPresent(ordinal -> json.put("cudaOrdinal", ordinal));
    device.processes().ifPresent(processes -> describe(processes, json.putArray("processes")));
  }

  private static void describe(List<GpuProcess> processes, ArrayNode list) {
    for (GpuProcess process : processes) {
      ObjectNode json = list.addObject().put("pid", process.pid());
      process.memoryBytes().ifPresent(bytes -> json.put("memoryBytes", bytes));
    }
  }
}
