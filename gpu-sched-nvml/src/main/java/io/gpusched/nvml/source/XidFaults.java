package io.gpusched.nvml.source;

import static io.gpusched.nvml.binding.XidEvents.WHOLE_CARD;

import io.gpusched.device.Device;
import io.gpusched.nvml.binding.XidEvents.Xid;
import io.gpusched.nvml.inventory.Unit;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The devices that an XID has made unhealthy. The driver reports each once. Not thread-safe. */
final class XidFaults {
  private record Fault(long xid, long nanoTime) {}

  private final Settings settings;
  private final Map<String, Fault> byDevice = new HashMap<>();

  XidFaults(Settings settings) {
    this.settings = settings;
  }

  /** Marks the units that an error concerns, and returns whether it was a fault. */
  boolean record(Xid xid, List<Unit> units) {
    if (settings.ignoredXids().contains(xid.number())) {
      return false;
    }
    for (Unit unit : units) {
      boolean concerned =
          xid.gpuInstance() == WHOLE_CARD
              || unit.gpuInstance() == WHOLE_CARD
              || unit.gpuInstance() == xid.gpuInstance();
      if (concerned && unit.cardId().equals(xid.cardId())) {
        byDevice.put(unit.device().id(), new Fault(xid.number(), System.nanoTime()));
      }
    }
    return true;
  }

  void forgetLapsed() {
    byDevice.values().removeIf(this::hasLapsed);
  }

  void forgetDevice(String deviceId) {
    byDevice.remove(deviceId);
  }

  /** Returns the unit's device, unhealthy if an XID stands against it. */
  Device applyTo(Unit unit) {
    Device device = unit.device();
    Fault fault = byDevice.get(device.id());
    if (fault == null) {
      return device;
    }
    String reason = "XID " + fault.xid + device.fault().map(also -> "; " + also).orElse("");
    return device.toBuilder().fault(reason).build();
  }

  private boolean hasLapsed(Fault fault) {
    Duration age = Duration.ofNanos(System.nanoTime() - fault.nanoTime);
    return settings.forgetXidsAfter().filter(limit -> age.compareTo(limit) >= 0).isPresent();
  }
}
