package io.gpusched.benchmarks.peers;

import io.gpusched.benchmarks.trace.Machine;
import io.gpusched.benchmarks.trace.Pod;
import io.gpusched.benchmarks.trace.PodTrace;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceInformation;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.MockNodes;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.RMAppImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttempt;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.RMAppAttemptImpl;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ContainerUpdates;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacitySchedulerConfiguration;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.AppAttemptAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeAddedSchedulerEvent;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * Hadoop YARN's CapacityScheduler, which scores nothing: each node's heartbeat takes whatever
 * pending asks fit. One application keeps a few asks pending, since a heartbeat looks at every one.
 * There is no pause between heartbeats, and a node beats again for as long as it takes asks.
 */
public final class YarnRound implements Round {
  private static final int PENDING_ASKS = 10;
  private static final String QUEUE = "default";
  private static final String USER = "user";
  private static final ContainerUpdates NO_UPDATES = new ContainerUpdates();
  private static final CapacitySchedulerConfiguration CONFIGURATION = configure();

  private final CapacityScheduler scheduler = new CapacityScheduler();
  private final ApplicationAttemptId attempt =
      ApplicationAttemptId.newInstance(ApplicationId.newInstance(1, 1), 1);
  private final List<NodeUpdateSchedulerEvent> heartbeats = new ArrayList<>();
  private final List<ResourceRequest> asks = new ArrayList<>();

  /** Starts a scheduler on the trace's machines. */
  public YarnRound(PodTrace trace) {
    RMContextImpl context = YarnContext.create(CONFIGURATION);
    context.setScheduler(scheduler);
    scheduler.setRMContext(context);
    scheduler.setConf(CONFIGURATION);
    scheduler.init(CONFIGURATION);
    scheduler.start();
    for (Machine machine : trace.machines()) {
      Resource capacity = resource(machine.cpuMillis(), machine.memoryMib(), machine.gpus());
      RMNode node = MockNodes.newNodeInfo(0, capacity, heartbeats.size(), machine.name());
      context.getRMNodes().put(node.getNodeID(), node);
      scheduler.handle(new NodeAddedSchedulerEvent(node));
      heartbeats.add(new NodeUpdateSchedulerEvent(node));
    }
    addApplication(context);
    for (Pod pod : trace.pods()) {
      Resource size = resource(pod.cpuMillis(), pod.memoryMib(), pod.gpus());
      ResourceRequest ask =
          ResourceRequest.newInstance(Priority.newInstance(0), ResourceRequest.ANY, size, 1);
      ask.setAllocationRequestId(asks.size());
      ask.setNodeLabelExpression("");
      asks.add(ask);
    }
  }

  @Override
  public int place() {
    int sent = 0;
    int placed = 0;
    int fruitless = 0;
    int node = 0;
    while (placed < asks.size() && fruitless <= heartbeats.size()) {
      int upTo = Math.min(asks.size(), placed + PENDING_ASKS);
      int granted =
          scheduler
              .allocate(attempt, asks.subList(sent, upTo), null, List.of(), null, null, NO_UPDATES)
              .getContainers()
              .size();
      sent = upTo;
      placed += granted;
      fruitless = granted == 0 ? fruitless + 1 : 0;
      if (granted == 0) {
        node = (node + 1) % heartbeats.size();
      }
      scheduler.handle(heartbeats.get(node));
    }
    return placed;
  }

  @Override
  public void close() {
    scheduler.stop();
    QueueMetrics.clearQueueMetrics();
    DefaultMetricsSystem.shutdown();
  }

  private void addApplication(RMContextImpl context) {
    ApplicationId id = attempt.getApplicationId();
    ApplicationSubmissionContext submission =
        ApplicationSubmissionContext.newInstance(
            id, "pods", QUEUE, Priority.newInstance(0), null, true, false, 1, resource(1, 1, 0));
    RMAppAttempt running =
        new RMAppAttemptImpl(
            attempt, context, scheduler, null, submission, CONFIGURATION, null, null);
    context
        .getRMApps()
        .put(
            id,
            new RMAppImpl(
                id,
                context,
                CONFIGURATION,
                "pods",
                USER,
                QUEUE,
                submission,
                scheduler,
                null,
                0,
                "YARN",
                Set.of(),
                null) {
              @Override
              public RMAppAttempt getRMAppAttempt(ApplicationAttemptId any) {
                return running;
              }

              @Override
              public RMAppAttempt getCurrentAppAttempt() {
                return running;
              }
            });
    scheduler.handle(new AppAddedSchedulerEvent(USER, submission, false, Priority.newInstance(0)));
    scheduler.handle(new AppAttemptAddedSchedulerEvent(attempt, false));
  }

  /** YARN counts whole cores, so a thousandth of a CPU is given to it as one. */
  private static Resource resource(long cpuMillis, long memoryMib, int gpus) {
    Resource resource = Resource.newInstance(memoryMib, Math.toIntExact(cpuMillis));
    resource.setResourceValue(ResourceInformation.GPU_URI, gpus);
    return resource;
  }

  private static CapacitySchedulerConfiguration configure() {
    org.apache.log4j.Logger.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
    DefaultMetricsSystem.setMiniClusterMode(true);
    CapacitySchedulerConfiguration settings =
        new CapacitySchedulerConfiguration(new YarnConfiguration(), false);
    settings.set(YarnConfiguration.RESOURCE_TYPES, ResourceInformation.GPU_URI);
    settings.setInt(YarnConfiguration.RM_SCHEDULER_MINIMUM_ALLOCATION_MB, 1);
    settings.setInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_MB, Integer.MAX_VALUE);
    settings.setInt(YarnConfiguration.RM_SCHEDULER_MAXIMUM_ALLOCATION_VCORES, Integer.MAX_VALUE);
    settings.set(CapacitySchedulerConfiguration.PREFIX + "root.queues", QUEUE);
    settings.setInt(CapacitySchedulerConfiguration.PREFIX + "root.default.capacity", 100);
    settings.setResourceComparator(DominantResourceCalculator.class);
    settings.setBoolean(CapacitySchedulerConfiguration.ASSIGN_MULTIPLE_ENABLED, true);
    settings.setInt(CapacitySchedulerConfiguration.MAX_ASSIGN_PER_HEARTBEAT, -1);
    settings.setOffSwitchPerHeartbeatLimit(Integer.MAX_VALUE);
    settings.setInt(CapacitySchedulerConfiguration.NODE_LOCALITY_DELAY, -1);
    ResourceUtils.resetResourceTypes(settings);
    return settings;
  }
}
