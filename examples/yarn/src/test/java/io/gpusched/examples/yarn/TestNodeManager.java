package io.gpusched.examples.yarn;

import static org.mockito.ArgumentMatchers.anyBoolean;
import static org.mockito.Mockito.RETURNS_DEEP_STUBS;
import static org.mockito.Mockito.atLeastOnce;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager.NMContext;
import org.apache.hadoop.yarn.server.nodemanager.api.deviceplugin.Device;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.Container;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.container.ResourceMappings;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.privileged.PrivilegedOperation;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.privileged.PrivilegedOperationExecutor;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.resources.CGroupsHandler;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.resources.ResourceHandler;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.linux.runtime.docker.DockerRunCommand;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.resourceplugin.ResourcePlugin;
import org.apache.hadoop.yarn.server.nodemanager.containermanager.resourceplugin.ResourcePluginManager;
import org.apache.hadoop.yarn.server.nodemanager.recovery.NMNullStateStoreService;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.mockito.ArgumentCaptor;

/**
 * YARN's own device framework, started in the order in which a NodeManager starts it. Containers,
 * cgroups and the setuid container-executor are mocks.
 */
final class TestNodeManager {
  static final Map<String, String> DOCKER = Map.of("YARN_CONTAINER_RUNTIME_TYPE", "docker");
  private static final AtomicLong CONTAINERS = new AtomicLong();

  private final PrivilegedOperationExecutor executor = mock(PrivilegedOperationExecutor.class);
  private final ResourcePluginManager plugins = new ResourcePluginManager();
  private final String resourceName;
  private final NMContext context;
  private final ResourcePlugin plugin;
  private final ResourceHandler handler;

  TestNodeManager(Configuration conf) throws Exception {
    resourceName = conf.get(YarnConfiguration.RESOURCE_TYPES);
    ResourceUtils.resetResourceTypes(conf);
    context = new NMContext(null, null, null, null, new NMNullStateStoreService(), false, conf);
    plugins.initialize(context);
    plugin = plugins.getNameToPlugins().get(resourceName);
    handler = plugin.createResourceHandler(context, mock(CGroupsHandler.class), executor);
    handler.bootstrap(conf);
  }

  /** Returns the settings that the README gives. */
  static Configuration configuration() {
    Configuration conf = new Configuration(false);
    conf.set("yarn.resource-types", "nvidia.com/gpu");
    conf.set("yarn.nodemanager.pluggable-device-framework.enabled", "true");
    conf.set(
        "yarn.nodemanager.pluggable-device-framework.device-classes",
        "io.gpusched.examples.yarn.GpuSchedPlugin");
    return conf;
  }

  /** Returns how many GPUs the ResourceManager is told of. */
  long advertised() throws Exception {
    Resource node = Resource.newInstance(1024, 1);
    plugin.getNodeResourceHandlerInstance().updateConfiguredResource(node);
    return node.getResourceValue(resourceName);
  }

  Container start(int gpus) throws Exception {
    return start(gpus, DOCKER);
  }

  Container start(int gpus, Map<String, String> environment) throws Exception {
    ContainerId id =
        ContainerId.newContainerId(
            ApplicationAttemptId.newInstance(ApplicationId.newInstance(1, 1), 1),
            CONTAINERS.incrementAndGet());
    Resource request = Resource.newInstance(1024, 1);
    request.setResourceValue(resourceName, gpus);
    Container container = mock(Container.class, RETURNS_DEEP_STUBS);
    when(container.getContainerId()).thenReturn(id);
    when(container.getResource()).thenReturn(request);
    when(container.getResourceMappings()).thenReturn(new ResourceMappings());
    when(container.getLaunchContext().getEnvironment()).thenReturn(environment);
    context.getContainers().put(id, container);
    handler.preStart(container);
    return container;
  }

  /** Takes over a container that an earlier NodeManager started. */
  void recover(Container container) throws Exception {
    context.getContainers().put(container.getContainerId(), container);
    handler.reacquireContainer(container.getContainerId());
  }

  void finish(Container container) throws Exception {
    plugin.getDockerCommandPluginInstance().getCleanupDockerVolumesCommand(container);
    handler.postComplete(container.getContainerId());
  }

  /** Returns the indexes of the GPUs that YARN has booked for a container. */
  List<Integer> gpusOf(Container container) {
    return plugins
        .getDeviceMappingManager()
        .getAllocatedDevices(resourceName, container.getContainerId())
        .stream()
        .map(Device::getId)
        .toList();
  }

  /** Returns what the container-executor was last told of a container's devices. */
  List<String> cgroupArguments() throws Exception {
    ArgumentCaptor<PrivilegedOperation> call = ArgumentCaptor.forClass(PrivilegedOperation.class);
    verify(executor, atLeastOnce()).executePrivilegedOperation(call.capture(), anyBoolean());
    return call.getValue().getArguments();
  }

  DockerRunCommand dockerRun(Container container) throws Exception {
    DockerRunCommand run = new DockerRunCommand("name", "user", "image");
    plugin.getDockerCommandPluginInstance().updateDockerRunCommand(run, container);
    return run;
  }
}
