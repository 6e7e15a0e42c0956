package io.gpusched.examples.yarn;

import static java.util.stream.Collectors.joining;
import static org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.runtime.DockerLinuxContainerRuntime.isDockerContainerRequested;
import static org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.runtime.OCIContainerRuntime.isOCICompliantContainerRequested;

import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.Device;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.DevicePlugin;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.DevicePluginScheduler;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.DeviceRegisterRequest;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.DeviceRuntimeSpec;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.YarnRuntimeType;
import org.jspecify.annotations.Nullable;

/**
 * Offers a host's GPUs to YARN, and chooses which of them a container gets. YARN keeps the record
 * of who holds what, through a restart too, so this class keeps none.
 *
 * <p>The NodeManager makes it with no arguments and then gives it the configuration. It accepts a
 * plug-in only if the class itself declares every method of the two interfaces.
 */
public final class GpuSchedPlugin extends Configured
    implements DevicePlugin, DevicePluginScheduler {
  private @Nullable HostGpus gpus;

  @Override
  public DeviceRegisterRequest getRegisterRequestInfo() {
    return DeviceRegisterRequest.Builder.newInstance()
        .setResourceName(settings().resourceName())
        .build();
  }

  @Override
  public Set<Device> getDevices() {
    return gpus().offered();
  }

  @Override
  public Set<Device> allocateDevices(Set<Device> available, int count, Map<String, String> env) {
    boolean hasCgroup =
        !isOCICompliantContainerRequested(getConf(), env)
            && getDevices().stream().allMatch(device -> device.getMinorNumber() >= 0);
    if (!hasCgroup && !isDockerContainerRequested(getConf(), env)) {
      // It would be free to use the GPUs of its neighbours.
      throw new IllegalStateException(
          "only a Docker container can be kept to its GPUs, or a default one if all their minor numbers"
              + " are known, so set YARN_CONTAINER_RUNTIME_TYPE=docker");
    }
    return gpus().choose(available, count);
  }

  /** Returns null for the default runtime, to which YARN can apply no spec. */
  @Override
  public @Nullable DeviceRuntimeSpec onDevicesAllocated(
      Set<Device> allocated, YarnRuntimeType runtime) {
    if (runtime != YarnRuntimeType.RUNTIME_DOCKER) {
      return null;
    }
    String ids = allocated.stream().sorted().map(gpus()::idOf).collect(joining(","));
    return DeviceRuntimeSpec.Builder.newInstance()
        .setContainerRuntime(settings().dockerRuntime())
        .addEnv("NVIDIA_VISIBLE_DEVICES", ids)
        .build();
  }

  @Override
  public void onDevicesReleased(Set<Device> released) {
    // Nothing was set up for the container, and each choice is told which devices are free.
  }

  private Settings settings() {
    return new Settings(getConf());
  }

  /** YARN never tells a plug-in to stop, so the source stays open as long as the NodeManager. */
  private synchronized HostGpus gpus() {
    if (gpus == null) {
      GpuChooser chooser = new GpuChooser(settings().policy());
      gpus = new HostGpus(settings().deviceSource().open(), chooser);
    }
    return gpus;
  }
}
