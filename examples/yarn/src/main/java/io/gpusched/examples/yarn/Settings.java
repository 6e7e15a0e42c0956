package io.gpusched.examples.yarn;

import io.gpusched.core.Policies;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.nvml.Nvml;
import io.gpusched.policy.DevicePolicy;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.util.ReflectionUtils;

/** The plug-in's properties in {@code yarn-site.xml}. One that is empty has its default. */
record Settings(Configuration conf) {
  static final String RESOURCE_NAME = "gpu-sched.yarn.resource-name";
  static final String DOCKER_RUNTIME = "gpu-sched.yarn.docker-runtime";
  static final String POLICY = "gpu-sched.yarn.policy";
  static final String DEVICE_SOURCE = "gpu-sched.yarn.device-source";

  String resourceName() {
    return get(RESOURCE_NAME, "nvidia.com/gpu");
  }

  String dockerRuntime() {
    return get(DOCKER_RUNTIME, "nvidia");
  }

  DevicePolicy policy() {
    String name = get(POLICY, Policies.leastFragmentation().toString());
    if (name.contains(".")) {
      return instantiate(POLICY, name, DevicePolicy.class);
    }
    try {
      return Policies.named(name);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(POLICY + ": " + e.getMessage(), e);
    }
  }

  DeviceSourceProvider deviceSource() {
    String name = get(DEVICE_SOURCE, "");
    // The NodeManager's own CUDA_VISIBLE_DEVICES says nothing about what containers may use.
    return name.isEmpty()
        ? Nvml::openAll
        : instantiate(DEVICE_SOURCE, name, DeviceSourceProvider.class);
  }

  private String get(String key, String fallback) {
    String value = conf.getTrimmed(key, "");
    return value.isEmpty() ? fallback : value;
  }

  private <T> T instantiate(String key, String name, Class<T> type) {
    Class<?> found = conf.getClassByNameOrNull(name);
    if (found == null) {
      throw new IllegalArgumentException(key + ": " + name + " is not on the class path");
    }
    if (!type.isAssignableFrom(found)) {
      throw new IllegalArgumentException(key + ": " + name + " is not a " + type.getName());
    }
    return ReflectionUtils.newInstance(found.asSubclass(type), conf);
  }
}
