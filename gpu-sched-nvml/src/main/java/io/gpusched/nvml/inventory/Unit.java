package io.gpusched.nvml.inventory;

import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.nvml.binding.XidEvents;

/**
 * A schedulable part of a card: all of it, or one MIG instance.
 *
 * @param gpuInstance the MIG partition, or {@link XidEvents#WHOLE_CARD} if there is none or it is
 *     unknown
 * @param computeInstance the place within that partition
 */
public record Unit(Device device, String cardId, int gpuInstance, int computeInstance) {
  /** Returns this unit with another reading. */
  public Unit with(Device reading) {
    return new Unit(reading, cardId, gpuInstance, computeInstance);
  }

  Unit with(Gpu gpu) {
    return with(device.toBuilder().gpu(gpu).build());
  }

  /** Returns what is still known of this unit once its card has stopped answering. */
  Unit failed(String reason) {
    Device.Builder rest = Device.builder(device.gpu()).fault(reason);
    device.parentId().ifPresent(rest::parentId);
    device.pciBusId().ifPresent(rest::pciBusId);
    device.minorNumber().ifPresent(rest::minorNumber);
    return with(rest.build());
  }

  boolean isMigInstance() {
    return device.parentId().isPresent();
  }
}
