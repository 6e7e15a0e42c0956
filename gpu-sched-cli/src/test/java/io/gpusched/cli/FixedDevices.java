package io.gpusched.cli;

import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import java.util.function.Consumer;

/** Devices that never change. */
public record FixedDevices(DeviceSnapshot snapshot) implements DeviceSource {
  @Override
  public Subscription onHealthChange(Consumer<? super Device> listener) {
    return () -> {};
  }

  @Override
  public void clearFault(String gpuId) {}

  @Override
  public void close() {}
}
