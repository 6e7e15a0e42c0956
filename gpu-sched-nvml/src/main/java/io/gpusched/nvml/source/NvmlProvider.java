package io.gpusched.nvml.source;

import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;

/** Offers the NVIDIA devices through {@link java.util.ServiceLoader}. */
public final class NvmlProvider implements DeviceSourceProvider {
  /** Creates one, and loads nothing yet. */
  public NvmlProvider() {}

  @Override
  public DeviceSource open() {
    return NvmlSource.open(Settings.defaults());
  }
}
