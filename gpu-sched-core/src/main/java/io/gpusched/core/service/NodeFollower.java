package io.gpusched.core.service;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.OwnProcesses;
import io.gpusched.service.SchedulerService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.UnaryOperator;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps one node's devices as a source reports them, from a thread of its own. */
final class NodeFollower implements SchedulerService.Subscription {
  private static final Logger LOG = LoggerFactory.getLogger(NodeFollower.class);

  private final String name;
  private final DeviceSource source;
  private final OwnProcesses own;
  private final LeaseDesk desk;

  /** The devices that failed since the last reading, each once however often its health flaps. */
  private final Set<String> failed = ConcurrentHashMap.newKeySet();

  /** Holds an entry when the next reading should not wait for the poll interval. */
  private final BlockingQueue<Boolean> wakeUp = new ArrayBlockingQueue<>(1);

  private final DeviceSource.Subscription subscription;
  private volatile boolean open = true;

  NodeFollower(String name, DeviceSource source, OwnProcesses own, LeaseDesk desk) {
    this.name = name;
    this.source = source;
    this.own = own;
    this.desk = desk;
    subscription = source.onHealthChange(this::onHealthChange);
  }

  private void onHealthChange(Device device) {
    if (!device.gpu().isHealthy()) {
      failed.add(device.id());
    }
    wakeUp.offer(true);
  }

  /** Takes the first reading, and adds the node if it is missing. */
  void start() {
    try {
      Node reading = source.node(name, own);
      desk.changeAndGet(
          () -> put(desk.scheduler().node(name).map(old -> merge(old, reading)).orElse(reading)));
    } catch (RuntimeException e) {
      subscription.close();
      throw e;
    }
  }

  /** Follows the source until closed. */
  void run(Duration interval) {
    try (subscription) {
      boolean readable = true;
      while (open) {
        wakeUp.poll(interval.toNanos(), NANOSECONDS);
        // A device that has already recovered still broke the work that was on it.
        for (String gpuId : new TreeSet<>(failed)) {
          failed.remove(gpuId);
          update(old -> withFault(old, gpuId));
        }
        readable = refresh(readable);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IllegalStateException e) {
      LOG.debug("Node {} is no longer followed", name, e);
    }
  }

  @Override
  public void close() {
    open = false;
    wakeUp.offer(true);
  }

  /** Returns whether the source could be read. Only the first failure of a run is a warning. */
  private boolean refresh(boolean wasReadable) {
    try {
      if (open) {
        Node reading = source.node(name, own);
        update(old -> merge(old, reading));
      }
      return true;
    } catch (IllegalStateException closed) {
      throw closed;
    } catch (RuntimeException e) {
      if (wasReadable) {
        LOG.warn("The devices of node {} cannot be read, so the last reading stands", name, e);
      }
      return false;
    }
  }

  private void update(UnaryOperator<Node> change) {
    desk.changeUnlessEnded(
        () -> {
          Optional<Node> old = desk.scheduler().node(name);
          if (old.isEmpty()) {
            close();
          } else if (open) {
            old.map(change).filter(node -> !node.equals(old.get())).ifPresent(this::put);
          }
        });
  }

  private Node put(Node node) {
    desk.scheduler().putNode(node);
    desk.runRound();
    return node;
  }

  private static Node withFault(Node node, String gpuId) {
    return node.gpu(gpuId)
        .map(gpu -> node.toBuilder().putGpu(gpu.toBuilder().healthy(false).build()).build())
        .orElse(node);
  }

  private static Node merge(Node old, Node reading) {
    List<Gpu> gpus = new ArrayList<>();
    for (Gpu gpu : reading.gpus()) {
      Gpu.Builder merged = gpu.toBuilder();
      old.gpu(gpu.id()).ifPresent(before -> before.slots().ifPresent(merged::slots));
      gpus.add(merged.build());
    }
    return old.toBuilder().gpus(gpus).build();
  }
}
