package io.gpusched.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.Reason;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.DecisionListener;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.InvariantChecker;
import io.gpusched.testkit.ManualClock;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Plays the host of a scheduler that is held to its rules, in few words. */
final class Host {
  final ManualClock clock;
  final Scheduler scheduler;
  List<Decision> last = List.of();

  Host(Schedulers.Builder settings, ManualClock clock, List<Node> nodes) {
    this.clock = clock;
    scheduler = InvariantChecker.wrap(settings.clock(clock).build());
    nodes.forEach(scheduler::putNode);
  }

  static Host of(Schedulers.Builder settings, Node... nodes) {
    return new Host(settings, new ManualClock(), List.of(nodes));
  }

  static Host of(Schedulers.Builder settings, int nodes, int gpusEach) {
    return of(
        settings,
        IntStream.rangeClosed(1, nodes)
            .mapToObj(n -> node("n" + n, gpusEach).build())
            .toArray(Node[]::new));
  }

  /** Returns a cluster of nodes n1, n2 and so on, which are filled in that order. */
  static Host of(int nodes, int gpusEach, QueueSpec.Builder... queues) {
    return of(firstFit().queues(tree(queues)), nodes, gpusEach);
  }

  static Schedulers.Builder firstFit() {
    return Schedulers.builder().policy(Policies.firstFit()).reserveAfter(Duration.ofMinutes(10));
  }

  static Node.Builder node(String name, int gpus) {
    return Node.builder(name).cpu("64").memory("512Gi").gpus(gpus, "T4", "16Gi");
  }

  static Node withGpu(Node node, int index, UnaryOperator<Gpu.Builder> change) {
    return node.toBuilder()
        .putGpu(change.apply(node.gpus().get(index).toBuilder()).build())
        .build();
  }

  static QueueTree tree(QueueSpec.Builder... queues) {
    return QueueTree.of(Stream.of(queues).map(QueueSpec.Builder::build).toList());
  }

  static QueueSpec.Builder queue(String name) {
    return QueueSpec.builder(name);
  }

  static QueueSpec.Builder queue(String name, int guaranteedGpus) {
    return queue(name).guaranteed(Resources.of("gpu", Integer.toString(guaranteedGpus)));
  }

  static Workload.Builder job(String id, int gpus) {
    return gang(id, 1, gpus);
  }

  static Workload.Builder job(String id, GpuClaim claim) {
    return Workload.builder(id).replica(Request.of(claim));
  }

  static Workload.Builder cpu(String id, String cores) {
    return Workload.builder(id).replica(Request.builder().cpu(cores).build());
  }

  static Workload.Builder gang(String id, int replicas, int gpusEach) {
    return Workload.builder(id).replicas(replicas, Request.gpus(gpusEach));
  }

  /** Submits workloads together, and returns the decisions of one round. */
  List<String> submit(Workload.Builder... workloads) {
    Stream.of(workloads).forEach(workload -> scheduler.submit(workload.build()));
    return schedule();
  }

  /**
   * Submits copies with the ids {@code prefix1} and so on, and returns the decisions of one round.
   */
  List<String> submit(int copies, Workload.Builder pattern) {
    Workload first = pattern.build();
    return submit(
        IntStream.rangeClosed(1, copies)
            .mapToObj(n -> first.toBuilder().id(first.id() + n))
            .toArray(Workload.Builder[]::new));
  }

  /** Starts workloads one by one, which must each start at once. */
  Host run(Workload.Builder... workloads) {
    for (Workload.Builder workload : workloads) {
      assertThat(submit(workload)).containsExactly("start " + workload.build().id());
    }
    return this;
  }

  List<String> release(String... workloadIds) {
    Stream.of(workloadIds).forEach(id -> scheduler.release(allocation(id).id()));
    return schedule();
  }

  List<String> after(Duration wait) {
    clock.advance(wait);
    return schedule();
  }

  List<String> put(Node node) {
    scheduler.putNode(node);
    return schedule();
  }

  List<String> schedule() {
    last = scheduler.schedule();
    List<String> words = new ArrayList<>();
    DecisionListener listener =
        new DecisionListener() {
          @Override
          public void onAllocated(Decision.Allocated decision) {
            words.add(
                (decision.isBackfill()
                        ? "backfill "
                        : decision.isProvisional()
                            ? "provisional "
                            : decision.isFromReservation() ? "start reserved " : "start ")
                    + decision.workload().id());
          }

          @Override
          public void onPreempted(Decision.Preempted decision) {
            words.add((decision.isMove() ? "move " : "stop ") + decision.workload().id());
          }

          @Override
          public void onGrown(Decision.Grown decision) {
            words.add(
                (decision.isRepair() ? "repair " : "grow ")
                    + decision.workload().id()
                    + numbers(decision.added()));
          }

          @Override
          public void onShrunk(Decision.Shrunk decision) {
            words.add("shrink " + decision.workload().id() + numbers(decision.leaving()));
          }

          @Override
          public void onRepairFailed(Decision.RepairFailed decision) {
            words.add("give up " + decision.workload().id());
          }

          @Override
          public void onReserved(Decision.Reserved decision) {
            words.add("reserve " + decision.workload().id());
          }

          @Override
          public void onUnreserved(Decision.Unreserved decision) {
            words.add("unreserve " + decision.workload().id() + " " + decision.reason());
          }

          @Override
          public void onLost(Decision.Lost decision) {
            words.add(
                "lost " + decision.workload().id() + " " + decision.node() + decision.gpuIds());
          }
        };
    last.forEach(decision -> decision.accept(listener));
    return words;
  }

  Allocation allocation(String workloadId) {
    return scheduler.allocation(workloadId).orElseThrow();
  }

  /** Returns each replica's place, such as {@code n1[0, 1]}. */
  List<String> where(String... workloadIds) {
    return Stream.of(workloadIds)
        .flatMap(id -> places(allocation(id).assignments()).stream())
        .toList();
  }

  static List<String> places(List<Assignment> assignments) {
    return assignments.stream().map(assignment -> assignment.node() + assignment.gpuIds()).toList();
  }

  static List<Integer> numbers(List<Assignment> assignments) {
    return assignments.stream().map(Assignment::replica).toList();
  }

  static Workload.Builder elastic(String id, int min, int max) {
    return Workload.builder(id).elasticReplicas(min, max, Request.gpus(1));
  }

  int size(String workloadId) {
    return allocation(workloadId).assignments().size();
  }

  /** Releases the replicas of some workloads that were told to stop. */
  List<String> releaseStopping(String... workloadIds) {
    for (String id : workloadIds) {
      allocation(id)
          .stoppingReplicas()
          .keySet()
          .forEach(replica -> scheduler.release(allocation(id).id(), replica));
    }
    return schedule();
  }

  Reservation reservation(String workloadId) {
    return scheduler.snapshot().reservations().stream()
        .filter(reservation -> reservation.workload().id().equals(workloadId))
        .findFirst()
        .orElseThrow();
  }

  Reason why(String workloadId) {
    return scheduler.explain(workloadId).reason();
  }

  Reason whyNoVictims(String workloadId) {
    return scheduler.explain(workloadId).whyNoVictims().orElseThrow();
  }

  long chargedGpuMillis() {
    return scheduler.stats().allocated().gpuMillis();
  }

  /** Returns a new scheduler at the same time, which knows nothing. */
  Host restarted() {
    return new Host(firstFit(), clock, List.of());
  }
}
