package io.gpusched.core.scheduler;

import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.Clusters;
import io.gpusched.testkit.ManualClock;
import io.gpusched.testkit.jqwik.ClusterArbitraries;
import io.gpusched.testkit.jqwik.WorkloadArbitraries;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Tuple;

/** Makes random calls of every kind that keep a small cluster full, with a long backlog. */
final class RandomHost {
  private static final int MOST_WAITING = 25;
  private static final int[] JUMPS = {1, 10, 30, 60, 299, 300, 600, 600, 1800, -1, -900};

  /** What a host has to choose from. The same workloads come again and again, as real ones do. */
  record World(List<Node> nodes, List<QueueTree> trees, List<Workload> patterns, long seed) {
    static Arbitrary<World> arbitrary(int mostNodes) {
      return Combinators.combine(
              ClusterArbitraries.clusters(mostNodes),
              Arbitraries.frequencyOf(
                      Tuple.of(1, Arbitraries.just(QueueTree.automatic())),
                      Tuple.of(7, ClusterArbitraries.queueTrees()))
                  .list()
                  .ofSize(2),
              WorkloadArbitraries.workloads(QueueTree.automatic()).list().ofSize(10),
              Arbitraries.longs())
          .as(World::new);
    }

    Topology topology() {
      return seed % 2 == 0 ? Topology.of(Clusters.RACK, "host") : Topology.none();
    }

    @Override
    public String toString() {
      return "World[seed " + seed + "]";
    }
  }

  private final World world;
  private final Scheduler scheduler;
  private final ManualClock clock;
  private final Hooks hooks;
  private final Random random;
  private final Map<String, Workload> waiting = new LinkedHashMap<>();
  private QueueTree queues;
  private int made;

  RandomHost(World world, Scheduler scheduler, ManualClock clock, Hooks hooks) {
    this.world = world;
    this.scheduler = scheduler;
    this.clock = clock;
    this.hooks = hooks;
    random = new Random(world.seed);
    setQueues(world.trees.get(0));
    world.nodes.forEach(node -> scheduler.putNode(wired(node).label("host", node.name()).build()));
    for (int n = 0; n < 3 * world.nodes.size(); n++) {
      submit(workload("w" + ++made));
    }
  }

  /** Makes one call, or now and then many, and returns the decisions of the round that follows. */
  List<Decision> step() {
    int calls = random.nextInt(20) == 0 ? 25 : 1 + random.nextInt(3) / 2;
    for (int call = 0; call < calls; call++) {
      call();
    }
    List<Decision> decisions = scheduler.schedule();
    decisions.stream()
        .filter(Decision.Allocated.class::isInstance)
        .forEach(start -> waiting.remove(start.workload().id()));
    return decisions;
  }

  /** Returns a new workload, which may differ from its pattern in one of the ways that matter. */
  Workload workload(String id) {
    Workload pattern = any(world.patterns);
    List<String> leaves =
        queues.isAutomatic()
            ? List.of("a", "c")
            : queues.asMap().keySet().stream().filter(queues::accepts).toList();
    Workload.Builder workload = pattern.toBuilder().id(id).queue(any(leaves));
    if (random.nextBoolean()) {
      workload.user("u" + random.nextInt(4));
    }
    Request first = pattern.replicas().get(0);
    switch (random.nextInt(16)) {
      case 0, 1 -> workload.label("port", "80");
      case 2, 3 -> workload.label("budget", "one");
      case 4 -> workload.priority(random.nextInt(12));
      case 5 -> workload.timeLimit(Duration.ofMinutes(1 + random.nextInt(40)));
      case 6 ->
          workload.replicas(List.of(first.toBuilder().memory(random.nextInt(50) + "Gi").build()));
      case 7 -> workload.constraints(Constraints.builder().maxPerNode(1).build());
      case 8 -> {
        String neighbour = "w" + (made + random.nextInt(8) - 2);
        workload.constraints(Constraints.builder().group(neighbour).maxPerNode(1).build());
      }
      case 9, 10 ->
          workload.constraints(
              Constraints.builder().nodeLabel("host", any(world.nodes).name()).build());
      case 13 -> workload.constraints(Constraints.builder().sameNuma(true).build());
      case 11, 12 -> {
        if (!world.topology().levels().isEmpty()) {
          workload.constraints(
              Constraints.builder()
                  .preferLabel(
                      any(world.topology().levels()), Duration.ofMinutes(5L * random.nextInt(3)))
                  .build());
        }
      }
      default -> {}
    }
    return workload.build();
  }

  private static Node.Builder wired(Node node) {
    return node.toBuilder()
        .gpus(
            node.gpus().stream()
                .map(gpu -> gpu.toBuilder().numaNode(gpu.index() / 2).build())
                .toList());
  }

  private void call() {
    List<Allocation> live = scheduler.snapshot().allocations();
    List<Allocation> stopping = live.stream().filter(Allocation::isStopping).toList();
    int kind = random.nextInt(100);
    if (kind < 35 || live.isEmpty()) {
      submit(workload("w" + ++made));
    } else if (kind < 50) {
      release(any(stopping.isEmpty() ? live : stopping));
    } else if (kind < 58) {
      release(any(live));
    } else if (kind < 68) {
      clock.advance(Duration.ofSeconds(JUMPS[random.nextInt(JUMPS.length)]));
    } else if (kind < 74) {
      scheduler.nextWakeUp().ifPresent(at -> clock.advance(Duration.between(clock.instant(), at)));
    } else if (kind < 86) {
      report(any(live), any(stopping.isEmpty() ? live : stopping));
    } else if (kind < 92) {
      changeNode(any(world.nodes));
    } else if (kind < 93) {
      setQueues(any(world.trees));
    } else if (!waiting.isEmpty()) {
      changeWaiter(any(List.copyOf(waiting.keySet())));
    }
  }

  private void submit(Workload workload) {
    if (waiting.size() >= MOST_WAITING + world.nodes.size()) {
      withdraw(any(List.copyOf(waiting.keySet())));
    }
    if (queues.accepts(workload.queue()) && scheduler.submit(workload)) {
      waiting.put(workload.id(), workload);
    }
  }

  private void withdraw(String id) {
    scheduler.withdraw(id);
    waiting.remove(id);
  }

  private void release(Allocation allocation) {
    scheduler.release(allocation.id());
    if (allocation.isStopping()) {
      submit(allocation.workload());
    }
  }

  private void report(Allocation live, Allocation stopping) {
    Workload workload = live.workload();
    switch (random.nextInt(8)) {
      case 0 -> scheduler.release(live.id(), any(live.assignments()).replica());
      case 1 -> scheduler.checkpoint(live.id());
      case 2, 3 -> scheduler.markStopping(live.id());
      case 4 -> scheduler.stopFailed(stopping.id());
      case 5 -> {
        scheduler.launchFailed(live.id());
        waiting.put(workload.id(), workload);
      }
      case 6 -> flipBan(workload.id());
      default -> {
        // Another attempt of it, or other work, turns out to run where it does.
        Workload found =
            random.nextBoolean() ? workload : workload.toBuilder().id("w" + ++made).build();
        Allocation.Builder restored =
            Allocation.builder(AllocationId.of("found" + ++made), found, live.startedAt())
                .assignments(
                    random.nextBoolean()
                        ? live.assignments()
                        : live.assignments().stream()
                            .map(place -> Assignment.of(place.replica(), any(world.nodes).name()))
                            .toList());
        scheduler.restore(
            (random.nextInt(4) == 0 ? restored.stoppingSince(clock.instant()) : restored).build());
        waiting.remove(found.id());
      }
    }
  }

  private void changeNode(Node original) {
    Node node = scheduler.node(original.name()).orElse(original);
    switch (random.nextInt(8)) {
      case 0 -> scheduler.removeNode(node.name());
      case 1 -> scheduler.putNode(any(world.nodes).toBuilder().name(node.name()).build());
      case 2 -> scheduler.putNode(node.toBuilder().cordoned(!node.isCordoned()).build());
      case 3 ->
          scheduler.putNode(node.toBuilder().label(Clusters.RACK, "r" + random.nextInt(3)).build());
      case 4 -> {
        if (!node.gpus().isEmpty()) {
          scheduler.putNode(
              node.toBuilder().putGpu(any(node.gpus()).toBuilder().healthy(false).build()).build());
        }
      }
      default -> scheduler.putNode(original);
    }
  }

  private void changeWaiter(String id) {
    switch (random.nextInt(4)) {
      case 0 -> scheduler.forbidPreemption(id);
      case 1 -> flipBan(id);
      default -> withdraw(id);
    }
  }

  private void flipBan(String id) {
    if (!hooks.banned.remove(id)) {
      hooks.banned.add(id);
    }
    scheduler.reconsiderWorkload(id);
  }

  private void setQueues(QueueTree tree) {
    queues = tree;
    scheduler.setQueues(tree);
  }

  private <T> T any(List<T> items) {
    return items.get(random.nextInt(items.size()));
  }
}
