package io.gpusched.benchmarks.peers;

import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.LocalConfigurationProvider;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.LogAggregationContext;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.Token;
import org.apache.hadoop.yarn.event.Dispatcher;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;
import org.apache.hadoop.yarn.server.api.ContainerType;
import org.apache.hadoop.yarn.server.resourcemanager.RMContextImpl;
import org.apache.hadoop.yarn.server.resourcemanager.ahs.RMApplicationHistoryWriter;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.NoOpSystemMetricPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.placement.PlacementManager;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.ContainerAllocationExpirer;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.constraint.AllocationTagsManager;
import org.apache.hadoop.yarn.server.resourcemanager.security.NMTokenSecretManagerInRM;
import org.apache.hadoop.yarn.server.resourcemanager.security.RMContainerTokenSecretManager;

/**
 * The least of a resource manager that YARN's scheduler runs in. It opens no socket, drops events
 * and signs no tokens, so that only scheduling is timed.
 */
final class YarnContext {
  private YarnContext() {}

  static RMContextImpl create(Configuration configuration) {
    Dispatcher dispatcher = new DroppedEvents();
    RMContextImpl context =
        new RMContextImpl(
            dispatcher,
            new ContainerAllocationExpirer(dispatcher),
            null,
            null,
            null,
            null,
            new UnsignedTokens(configuration),
            new NMTokenSecretManagerInRM(configuration),
            null);
    RMNodeLabelsManager labels = new RMNodeLabelsManager();
    labels.init(configuration);
    context.setNodeLabelManager(labels);
    context.setYarnConfiguration(configuration);
    context.setConfigurationProvider(new LocalConfigurationProvider());
    context.setSystemMetricsPublisher(new NoOpSystemMetricPublisher());
    context.setRMApplicationHistoryWriter(new RMApplicationHistoryWriter());
    context.setAllocationTagsManager(new AllocationTagsManager(context));
    context.setQueuePlacementManager(new PlacementManager());
    return context;
  }

  private static final class DroppedEvents implements Dispatcher {
    @Override
    @SuppressWarnings("rawtypes") // Hadoop's signature.
    public EventHandler<Event> getEventHandler() {
      return event -> {};
    }

    @Override
    @SuppressWarnings("rawtypes") // Hadoop's signature.
    public void register(Class<? extends Enum> type, EventHandler handler) {}
  }

  private static final class UnsignedTokens extends RMContainerTokenSecretManager {
    private final Token token = Token.newInstance(new byte[0], "none", new byte[0], "none");

    UnsignedTokens(Configuration configuration) {
      super(configuration);
    }

    @Override
    public Token createContainerToken(
        ContainerId container,
        int version,
        NodeId node,
        String user,
        Resource capability,
        Priority priority,
        long createTime,
        LogAggregationContext logs,
        String labels,
        ContainerType type,
        ExecutionType execution,
        long request,
        Set<String> tags) {
      return token;
    }
  }
}
