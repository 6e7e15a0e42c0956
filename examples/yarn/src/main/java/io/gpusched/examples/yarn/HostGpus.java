package io.gpusched.examples.yarn;

import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toSet;

import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.Device;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The GPUs of a {@link DeviceSource} as YARN's devices. Thread-safe.
 *
 * <p>YARN asks for the devices twice as it starts, to book them and to count them, and never again.
 * The answers must agree, so the list is fixed here. It counts a device whatever its health flag
 * says, so a GPU that has failed is left out.
 */
final class HostGpus {
  private static final Logger LOG = LoggerFactory.getLogger(HostGpus.class);

  /** Linux has given this major number to NVIDIA's cards. */
  private static final int MAJOR_NUMBER = 195;

  private final DeviceSource source;
  private final GpuChooser chooser;
  private final Map<Device, String> ids = new HashMap<>();

  HostGpus(DeviceSource source, GpuChooser chooser) {
    this.source = source;
    this.chooser = chooser;
    source.onHealthChange(
        gpu -> LOG.warn("GPU {}: {}", gpu.id(), gpu.fault().orElse("healthy again")));
    DeviceSnapshot snapshot = source.snapshot();
    snapshot.warnings().forEach(LOG::warn);
    for (var gpu : snapshot.devices()) {
      if (gpu.fault().isPresent()) {
        LOG.warn("GPU {} is not offered: {}", gpu.id(), gpu.fault().get());
      } else if (gpu.gpu().isPartOfACard()) {
        LOG.warn("{} is not offered: YARN would count a MIG instance as a whole GPU", gpu.id());
      } else {
        ids.put(describe(gpu), gpu.id());
      }
    }
  }

  /**
   * After a restart YARN matches what it stored by these fields, so none may depend on the list.
   */
  private static Device describe(io.gpusched.device.Device gpu) {
    Device.Builder device = Device.Builder.newInstance().setId(gpu.gpu().index()).setHealthy(true);
    gpu.pciBusId().ifPresent(device::setBusID);
    // Given a path, YARN would leave a GPU open to all whenever it could not stat that file.
    gpu.minorNumber().ifPresent(minor -> device.setMajorNumber(MAJOR_NUMBER).setMinorNumber(minor));
    return device.build();
  }

  Set<Device> offered() {
    return new TreeSet<>(ids.keySet());
  }

  String idOf(Device device) {
    String id = ids.get(device);
    if (id == null) {
      throw new IllegalArgumentException("the device " + device + " was not offered");
    }
    return id;
  }

  /** Chooses among the available devices, by how they are now. */
  Set<Device> choose(Set<Device> available, int count) {
    Set<String> free = available.stream().map(this::idOf).collect(toSet());
    Set<String> chosen = chooser.choose(source.snapshot(), free, count);
    return available.stream()
        .filter(device -> chosen.contains(idOf(device)))
        .collect(toCollection(TreeSet::new));
  }
}
