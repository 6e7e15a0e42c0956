package io.gpusched.benchmarks.preemption;

import io.gpusched.cluster.Node;
import io.gpusched.core.PreemptionPlanners;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.List;
import java.util.Random;

/** Nodes of eight GPUs, every one taken by jobs of mixed size, priority and age. */
final class FullCluster {
  /** Why the preemptor may preempt. */
  enum Cause {
    PRIORITY("batch", 100),
    RECLAIM("owed", 0);

    private final String queue;
    private final int priority;

    Cause(String queue, int priority) {
      this.queue = queue;
      this.priority = priority;
    }
  }

  private static final int GPUS = 8;
  private static final int IDLE_CALLS = 100_000;

  private final Random random = new Random(1);
  private final Cause cause;
  private final Scheduler scheduler;
  private final int firstJobs;
  private Instant now = Instant.EPOCH;
  private int submitted;
  private PreemptionPlanner planner = PreemptionPlanners.builder().build();
  private ClusterSnapshot snapshot = ClusterSnapshot.builder(now).build();
  private List<Allocation> lastVictims = List.of();

  FullCluster(int nodes, Cause cause) {
    this.cause = cause;
    scheduler = Schedulers.builder().clock(() -> now).build();
    scheduler.setQueues(
        QueueTree.of(
            QueueSpec.of("batch"),
            QueueSpec.builder("owed").guaranteed(Resources.of(Resources.GPU, "64")).build()));
    for (int i = 0; i < nodes; i++) {
      scheduler.putNode(Node.builder("node-" + i).cpu("96").gpus(GPUS, "H100", "80Gi").build());
      fillEmptyNode();
    }
    firstJobs = submitted;
  }

  /** Adds work that can neither start nor preempt. */
  FullCluster withWaiting(int count) {
    for (int i = 0; i < count; i++) {
      scheduler.submit(job(1 + i % GPUS).priority(-1).build());
    }
    expect(scheduler.schedule(), Decision.class, 0);
    return this;
  }

  /** Times a submit and the schedule that plans for it, then makes the cluster full again. */
  double timePreemptionMicros() {
    Workload preemptor = job(GPUS).queue(cause.queue).priority(cause.priority).build();
    long start = System.nanoTime();
    scheduler.submit(preemptor);
    List<Decision> decisions = scheduler.schedule();
    long nanos = System.nanoTime() - start;

    expect(decisions, Decision.Reserved.class, 1);
    for (Decision decision : decisions) {
      if (decision instanceof Decision.Preempted preempted) {
        scheduler.release(preempted.allocation().id());
      }
    }
    expect(scheduler.schedule(), Decision.Allocated.class, 1);
    scheduler.release(scheduler.allocation(preemptor.id()).orElseThrow().id());
    fillEmptyNode();
    return (double) nanos / 1000;
  }

  /** Starts a new stand-alone planner, which has read the cluster and served one preemptor. */
  FullCluster withPlanner() {
    timeFirstPlanMicros();
    return this;
  }

  /** Times the stand-alone planner on a snapshot that it has not seen. */
  double timeFirstPlanMicros() {
    planner = PreemptionPlanners.builder().build();
    snapshot = scheduler.snapshot();
    return timeNextPlanMicros();
  }

  /** Times a plan on the state that the last one left, and the making of the next state. */
  double timeNextPlanMicros() {
    return timePlanMicros(List.of());
  }

  /** Does the same after the last plan's victims have left, and times their removal too. */
  double timeEditedPlanMicros() {
    return timePlanMicros(lastVictims);
  }

  private double timePlanMicros(List<Allocation> released) {
    Workload preemptor = job(GPUS).queue(cause.queue).priority(cause.priority).build();
    long start = System.nanoTime();
    for (Allocation allocation : released) {
      snapshot = snapshot.without(allocation.id());
    }
    Plan plan = planner.plan(snapshot, preemptor);
    snapshot = snapshot.with(plan);
    long nanos = System.nanoTime() - start;
    lastVictims = plan.victims();
    if (lastVictims.isEmpty()) {
      throw new IllegalStateException("expected victims, got " + plan);
    }
    return (double) nanos / 1000;
  }

  /** Adds work, no two alike, that could clear the GPUs of many nodes but never enough cores. */
  FullCluster withBacklog(int count) {
    for (Node node : scheduler.snapshot().nodes()) {
      Workload.Builder daemon = job(0).replicas(List.of(Request.builder().cpu("32").build()));
      scheduler.restore(Allocation.of(daemon.preemptible(false).build(), node.name(), now));
    }
    for (int i = 0; i < count; i++) {
      Request request = Request.builder().cpu((65_000 + i) + "m").gpus(GPUS).build();
      scheduler.submit(job(GPUS).replicas(List.of(request)).priority(1).build());
    }
    expect(scheduler.schedule(), Decision.class, 0);
    return this;
  }

  /** Times a release and the schedule that follows, then makes the cluster full again. */
  double timeReleaseMicros() {
    Allocation ended = scheduler.allocation("job-" + random.nextInt(firstJobs)).orElseThrow();
    long start = System.nanoTime();
    scheduler.release(ended.id());
    List<Decision> decisions = scheduler.schedule();
    long nanos = System.nanoTime() - start;
    expect(decisions, Decision.class, 0);
    scheduler.submit(ended.workload());
    expect(scheduler.schedule(), Decision.Allocated.class, 1);
    return (double) nanos / 1000;
  }

  double timeIdleNanos() {
    long start = System.nanoTime();
    for (int i = 0; i < IDLE_CALLS; i++) {
      now = now.plusNanos(1);
      if (!scheduler.schedule().isEmpty()) {
        throw new IllegalStateException("an idle scheduler decided something");
      }
    }
    return (double) (System.nanoTime() - start) / IDLE_CALLS;
  }

  private void fillEmptyNode() {
    for (int free = GPUS; free > 0; ) {
      int gpus = Math.min(free, 1 << random.nextInt(3));
      free -= gpus;
      now = now.plusMillis(random.nextInt(1000));
      scheduler.submit(job(gpus).priority(random.nextInt(4)).mayPreempt(false).build());
      expect(scheduler.schedule(), Decision.Allocated.class, 1);
    }
  }

  private Workload.Builder job(int gpus) {
    return Workload.builder("job-" + submitted++)
        .queue("batch")
        .replica(Request.builder().cpu(Integer.toString(8 * gpus)).gpus(gpus).build());
  }

  private static void expect(List<Decision> decisions, Class<? extends Decision> kind, int count) {
    if (decisions.stream().filter(kind::isInstance).count() != count) {
      throw new IllegalStateException("expected " + count + " of " + kind + ", got " + decisions);
    }
  }
}
