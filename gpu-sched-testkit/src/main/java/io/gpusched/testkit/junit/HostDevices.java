package io.gpusched.testkit.junit;

import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.platform.commons.support.ReflectionSupport;

/** Every source that opens on this host, kept for one run of tests. */
final class HostDevices implements AutoCloseable {
  /**
   * The devices of all sources.
   *
   * @param remarks why there are not more
   */
  record Found(List<Device> devices, List<String> remarks) {}

  private final List<DeviceSource> sources = new ArrayList<>();
  private final List<String> failures = new ArrayList<>();

  HostDevices(Optional<String> providerClass) {
    Iterable<DeviceSourceProvider> providers =
        providerClass.isPresent()
            ? List.of(named(providerClass.get()))
            : ServiceLoader.load(DeviceSourceProvider.class);
    for (DeviceSourceProvider provider : providers) {
      try {
        sources.add(provider.open());
      } catch (DeviceException e) {
        failures.add(String.valueOf(e.getMessage()));
      }
    }
    if (sources.isEmpty() && failures.isEmpty()) {
      failures.add("nothing can look for GPUs: add gpu-sched-nvml to the tests' dependencies");
    }
  }

  private static DeviceSourceProvider named(String className) {
    return ReflectionSupport.tryToLoadClass(className)
        .andThenTry(type -> (DeviceSourceProvider) ReflectionSupport.newInstance(type))
        .getOrThrow(
            cause ->
                new ExtensionConfigurationException(
                    "gpusched.gpu.provider must name a DeviceSourceProvider, but is " + className,
                    cause));
  }

  Found read() {
    List<Device> devices = new ArrayList<>();
    List<String> remarks = new ArrayList<>(failures);
    for (DeviceSource source : sources) {
      DeviceSnapshot snapshot = source.snapshot();
      devices.addAll(snapshot.devices());
      remarks.addAll(snapshot.warnings());
    }
    return new Found(devices, remarks);
  }

  @Override
  public void close() {
    sources.forEach(DeviceSource::close);
  }
}
