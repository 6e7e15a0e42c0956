package io.gpusched.model;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.audit.CheckedScheduler;
import io.gpusched.testkit.audit.Grant;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A host that does random things with elastic, movable, MIG, NUMA-bound and rack-bound work on a
 * small cluster, and repairs what is lost. A seed decides all of it.
 */
final class TrainingHost {
  static final Duration MINUTE = Duration.ofMinutes(1);

  final ManualClock clock = new ManualClock();
  final List<String> journal = new ArrayList<>();
  final CheckedScheduler scheduler;

  private final Random random;
  private final List<Node> nodes = new ArrayList<>();
  private final Schedulers.Builder settings;
  private int submitted;

  TrainingHost(long seed, BiConsumer<Books, Grant> onGrant) {
    this(seed, onGrant, Schedulers.Builder::build);
  }

  TrainingHost(
      long seed, BiConsumer<Books, Grant> onGrant, Function<Schedulers.Builder, Scheduler> build) {
    random = new Random(seed);

    settings =
        Schedulers.builder()
            .clock(clock)
            .policy(Policies.named(oneOf("packed", "balanced", "least-fragmentation")))
            .reserveAfter(MINUTE.multipliedBy(oneOf(5, 1000)))
            .topology(oneOf(Topology.none(), Topology.of("rack")));
    if (random.nextBoolean()) {
      settings.queues(QueueTree.of(List.of(queue("a"), queue("b"))));
    }
    scheduler = new CheckedScheduler(build.apply(settings), onGrant);
    for (int n = random.nextInt(2, 5); n > 0; n--) {
      nodes.add(node("n" + n));
    }
    nodes.forEach(scheduler::putNode);
  }

  /** Returns a scheduler with the same settings and nodes, and nothing else. */
  Scheduler fresh() {
    Scheduler fresh = settings.build();
    scheduler.books().nodes().values().forEach(fresh::putNode);
    return fresh;
  }

  void step() {
    List<Allocation> live = List.copyOf(scheduler.books().allocations().values());
    Allocation some = live.isEmpty() ? null : live.get(random.nextInt(live.size()));
    Node node = nodes.get(random.nextInt(nodes.size()));
    int action = random.nextInt(20);
    if (action < 6 || some == null) {
      Workload workload = workload();
      journal.add("submit " + describe(workload));
      scheduler.submit(workload);
    } else if (action < 10) {
      obey(some);
    } else if (action < 12) {
      journal.add("release " + some.id());
      scheduler.release(some.id());
    } else if (action < 15) {
      clock.advance(MINUTE.multipliedBy(oneOf(1, 1, 6)));
      journal.add("time " + clock.instant());
    } else if (action < 17) {
      int replica = some.assignments().get(random.nextInt(some.assignments().size())).replica();
      boolean isLost = random.nextInt(4) > 0;
      journal.add((isLost ? "replace " : "finish ") + some.id() + " " + replica);
      boolean unused =
          isLost
              ? scheduler.replace(some.id(), replica, MINUTE.multipliedBy(oneOf(0, 3, 30)))
              : scheduler.release(some.id(), replica);
    } else if (action == 17) {
      journal.add("stop failed " + some.id());
      scheduler.stopFailed(some.id());
    } else if (action == 18 && !scheduler.waiting().isEmpty()) {
      journal.add("withdraw " + scheduler.waiting().get(0).id());
      scheduler.withdraw(scheduler.waiting().get(0).id());
    } else if (scheduler.node(node.name()).isEmpty()) {
      journal.add("put " + node.name());
      scheduler.putNode(node);
    } else {
      journal.add("remove " + node.name());
      scheduler.removeNode(node.name());
    }
  }

  /** Runs a round, and asks for what it reports lost to be replaced. Returns all the decisions. */
  List<Decision> schedule() {
    List<Decision> round = new ArrayList<>(scheduler.schedule());
    // A start can bring a reservation's deadline forward to now, and a host then calls again at
    // once.
    if (scheduler.nextWakeUp().equals(Optional.of(clock.instant()))) {
      round.addAll(scheduler.schedule());
    }
    boolean anyLost = false;
    for (Decision decision : round) {
      journal.add("  " + decision);
      if (decision instanceof Decision.Lost lost) {
        anyLost = true;
        lost.allocation().assignments().stream()
            .filter(place -> place.node().equals(lost.node()))
            .forEach(
                place ->
                    scheduler.replace(
                        lost.allocation().id(), place.replica(), MINUTE.multipliedBy(10)));
      }
    }
    round.addAll(anyLost ? schedule() : List.of());
    return round;
  }

  /** Releases whatever of an allocation was told to stop, and submits a victim again. */
  void obey(Allocation work) {
    if (work.isStopping()) {
      journal.add("release and submit " + work.id());
      scheduler.release(work.id());
      scheduler.submit(work.workload());
    } else {
      for (int replica : work.stoppingReplicas().keySet()) {
        journal.add("release " + work.id() + " " + replica);
        scheduler.release(work.id(), replica);
      }
    }
  }

  private QueueSpec queue(String name) {
    int guaranteed = oneOf(0, 2, 4);
    QueueSpec.Builder queue =
        QueueSpec.builder(name)
            .minRuntime(MINUTE.multipliedBy(oneOf(0, 0, 2)))
            .fence(random.nextInt(8) == 0);
    if (guaranteed > 0) {
      queue.guaranteed(Resources.of("gpu", Integer.toString(guaranteed)));
    }
    Limits max =
        oneOf(
            Limits.unlimited(),
            Limits.unlimited(),
            Limits.of("gpu", "5"),
            Limits.of("gpu/T4", "4"));
    journal.add("queue " + queue.max(max).build());
    return queue.build();
  }

  private Node node(String name) {
    Node.Builder node =
        Node.builder(name)
            .cpu("8")
            .gpus(oneOf(2, 3, 4), oneOf("T4", "T4", "T4", "V100"), "16Gi")
            .label("rack", oneOf("x", "y"));
    node.gpus(
        node.build().gpus().stream()
            .map(gpu -> gpu.toBuilder().numaNode(gpu.index() / 2).build())
            .toList());
    if (random.nextInt(4) == 0) {
      node.putGpu(
          Gpu.builder("small", 8).model("A100").migProfile("1g.10gb").memory("10Gi").build());
      node.putGpu(
          Gpu.builder("large", 9).model("A100").migProfile("3g.40gb").memory("40Gi").build());
    }
    journal.add(node.build().toString());
    return node.build();
  }

  private Workload workload() {
    GpuClaim claim =
        oneOf(
            GpuClaim.whole(1),
            GpuClaim.whole(1),
            GpuClaim.whole(1),
            GpuClaim.whole(2),
            GpuClaim.whole(2),
            GpuClaim.whole(3),
            oneOf(GpuClaim.share(0.5), GpuClaim.memory("8Gi"), GpuClaim.mig("1g.10gb")));
    Workload.Builder workload =
        Workload.builder("w" + ++submitted)
            .queue(oneOf("a", "b"))
            .priority(oneOf(0, 0, 1, 2))
            .preemptible(random.nextInt(8) > 0)
            .movable(random.nextBoolean());
    if (random.nextInt(8) == 0) {
      workload.replica(Request.builder().cpu("2").build());
    }
    int min = oneOf(1, 1, 2);
    int step = oneOf(1, 1, 2);
    workload.elasticReplicas(min, min + step * oneOf(0, 0, 1, 3), step, Request.of(claim));
    Constraints.Builder constraints = Constraints.builder().sameNuma(random.nextInt(8) == 0);
    workload.constraints(
        (random.nextInt(5) == 0 ? constraints.sameLabel("rack") : constraints).build());
    return (random.nextInt(6) == 0 ? workload.timeLimit(MINUTE.multipliedBy(20)) : workload)
        .build();
  }

  private static String describe(Workload work) {
    return "%s in %s at %d %s %s%s%s %s"
        .formatted(
            work.id(),
            work.queue(),
            work.priority(),
            work.replicaGroups(),
            work.constraints(),
            work.isPreemptible() ? "" : " for good",
            work.isMovable() ? " movable" : "",
            work.timeLimit());
  }

  @SafeVarargs
  private <T> T oneOf(T... choices) {
    return choices[random.nextInt(choices.length)];
  }
}
