package io.gpusched.simulator.outcome;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.simulator.charge.GpuCharge;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.ReplayListener;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The GPUs that each queue holds and waits for, over time. A queue includes those below it. */
public final class QueueUsage implements ReplayListener {
  /** One queue's GPUs. Both timelines start at the trace's first arrival. */
  public static final class Series {
    private final Timeline used = new Timeline();
    private final Timeline waiting = new Timeline();
    private long usedMillis;
    private long waitingMillis;

    private Series(Duration start) {
      used.step(start, 0);
      waiting.step(start, 0);
    }

    /** Returns the GPUs that it is charged for. */
    public Timeline used() {
      return used;
    }

    /** Returns the GPUs that its waiting jobs ask for. */
    public Timeline waiting() {
      return waiting;
    }
  }

  private final QueueTree queues;
  private final Map<String, Node> nodes;
  private final Duration start;
  private final Map<String, Series> byQueue = new TreeMap<>();
  private final Map<String, List<Series>> byLeaf = new HashMap<>();
  private final Map<AllocationId, Long> charges = new HashMap<>();
  private final Set<String> waiters = new HashSet<>();

  /** Starts with no usage. A queue that is guaranteed GPUs is listed even if it gets no job. */
  public QueueUsage(ClusterTrace trace) {
    queues = trace.queues();
    nodes = trace.nodes().stream().collect(toMap(Node::name, node -> node));
    start =
        trace.jobs().stream()
            .map(TraceJob::submitTime)
            .min(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    queues.asMap().keySet().stream().filter(path -> guaranteeOf(path) > 0).forEach(this::seriesOf);
  }

  /**
   * Returns the leaves that had a job for GPUs, and the queues that are guaranteed some, by path.
   */
  public Map<String, Series> byQueue() {
    return byQueue;
  }

  /** Returns the GPUs that a queue is guaranteed, of all models together. */
  public double guaranteeOf(String path) {
    QueueSpec queue = queues.asMap().get(path);
    if (queue == null) {
      return 0;
    }
    Resources guaranteed = queue.guaranteed();
    long byModel =
        guaranteed.names().stream()
            .filter(name -> name.startsWith(Resources.GPU_MODEL_PREFIX))
            .mapToLong(guaranteed::get)
            .sum();
    return (double) Math.max(guaranteed.gpuMillis(), byModel) / GpuCharge.WHOLE;
  }

  @Override
  public void onSubmitted(Duration time, Workload workload) {
    if (waiters.add(workload.id())) {
      changeWaiting(time, workload, workload.gpuMillis());
    }
  }

  @Override
  public void onDecision(Duration time, Decision decision) {
    if (decision instanceof Decision.Allocated started) {
      if (waiters.remove(started.workload().id())) {
        changeWaiting(time, started.workload(), -started.workload().gpuMillis());
      }
      charge(time, started.allocation(), chargeOf(started.allocation()));
    } else if (decision instanceof Decision.Grown growth) {
      charge(time, growth.allocation(), chargeOf(growth.allocation()));
    }
  }

  @Override
  public void onReplicasReleased(Duration time, Allocation allocation, List<Assignment> replicas) {
    charge(time, allocation, chargeOf(allocation));
  }

  @Override
  public void onReleased(Duration time, Allocation allocation, boolean finished) {
    charge(time, allocation, 0);
    charges.remove(allocation.id());
  }

  private void changeWaiting(Duration time, Workload workload, long millis) {
    for (Series series : millis == 0 ? List.<Series>of() : seriesAbove(workload.queue())) {
      series.waitingMillis += millis;
      series.waiting.step(time, (double) series.waitingMillis / GpuCharge.WHOLE);
    }
  }

  private void charge(Duration time, Allocation allocation, long millis) {
    long change = millis - Objects.requireNonNullElse(charges.put(allocation.id(), millis), 0L);
    for (Series series :
        change == 0 ? List.<Series>of() : seriesAbove(allocation.workload().queue())) {
      series.usedMillis += change;
      series.used.step(time, (double) series.usedMillis / GpuCharge.WHOLE);
    }
  }

  private long chargeOf(Allocation allocation) {
    long millis = 0;
    for (Assignment assignment : allocation.assignments()) {
      Request request = allocation.workload().replicas().get(assignment.replica());
      Node node = requireNonNull(nodes.get(assignment.node()));
      for (String id : assignment.gpuIds()) {
        millis += GpuCharge.millis(request, assignment, node.gpu(id).orElseThrow());
      }
    }
    return millis;
  }

  /** Returns the series of a leaf, and of each queue above it that has a guarantee. */
  private List<Series> seriesAbove(String leaf) {
    return byLeaf.computeIfAbsent(
        leaf,
        absent -> {
          List<String> paths = new ArrayList<>(List.of(QueueTree.ROOT));
          for (int dot = leaf.indexOf('.'); dot >= 0; dot = leaf.indexOf('.', dot + 1)) {
            paths.add(leaf.substring(0, dot));
          }
          return Stream.concat(
                  paths.stream().filter(path -> guaranteeOf(path) > 0), Stream.of(leaf))
              .map(this::seriesOf)
              .toList();
        });
  }

  private Series seriesOf(String path) {
    return byQueue.computeIfAbsent(path, absent -> new Series(start));
  }
}
