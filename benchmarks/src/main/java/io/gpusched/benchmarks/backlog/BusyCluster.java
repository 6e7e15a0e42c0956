package io.gpusched.benchmarks.backlog;

import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/**
 * Nodes of 8 GPUs that each run a job of 7 and a job of 1. On some the small job has low priority,
 * which makes it a possible victim that frees too little. Waiters ask for 7 GPUs, so a release
 * starts exactly one. Every round is checked for the decisions that it should make.
 */
final class BusyCluster {
  static final int PRIORITY = 5;

  private static final int QUEUES = 1000;
  private static final int USERS = 10_000;
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private final Scheduler scheduler;
  private final Event event;
  private final int nodes;
  private final boolean shared;
  private final Deque<AllocationId> largeJobs = new ArrayDeque<>();
  private int waitersMade;
  private int labelsChanged;

  BusyCluster(Event event, int nodes, int victimPercent) {
    this(event, nodes, victimPercent, false);
  }

  /**
   * If it is shared, the work belongs to 10,000 users in 1,000 queues, and any max is above them
   * all.
   */
  BusyCluster(Event event, int nodes, int victimPercent, boolean shared) {
    this.shared = shared;
    this.event = event;
    this.nodes = nodes;
    QueueSpec.Builder queue = QueueSpec.builder("default");
    for (int i = 0; shared && i < QUEUES; i++) {
      queue.child(QueueSpec.of("q" + i));
    }
    if (event == Event.RELEASE_AT_MAX) {
      queue.max(Limits.of("gpu", Integer.toString(8 * nodes)));
    }
    Schedulers.Builder builder = builder().queues(QueueTree.of(queue.build()));
    if (event.hasHooks()) {
      builder.fitTest(context -> true).victimVeto(context -> false);
    }
    scheduler = builder.build();
    for (int i = 0; i < nodes; i++) {
      scheduler.putNode(node(i, "first"));
      scheduler.submit(owned(i, job("large-" + i, PRIORITY, Request.gpus(7))));
    }
    largeJobs.addAll(expectStarts(nodes, scheduler.schedule()));
    for (int i = 0; i < nodes; i++) {
      boolean victim = i * 100L / nodes < victimPercent;
      scheduler.submit(owned(i, small("small-" + i, victim ? 0 : PRIORITY)));
    }
    List<AllocationId> smallJobs = expectStarts(nodes, scheduler.schedule());
    if (event == Event.RELEASE_MOVABLE) {
      // Enough GPUs are then free for a waiter, but no move can bring them together.
      smallJobs.stream().limit(nodes / 100).forEach(scheduler::release);
    }
  }

  private Workload small(String id, int priority) {
    Workload.Builder small = Workload.builder(id).priority(priority);
    return switch (event) {
      case RELEASE_ELASTIC -> small.elasticReplicas(1, 2, Request.gpus(1)).build();
      case RELEASE_MOVABLE -> small.replica(Request.gpus(1)).movable(true).build();
      default -> small.replica(Request.gpus(1)).build();
    };
  }

  List<Workload> makeWaiters(int count) {
    return Stream.generate(this::nextWaiter).limit(count).toList();
  }

  void enqueue(List<Workload> waiters) {
    waiters.forEach(scheduler::submit);
    expectStarts(0, scheduler.schedule());
  }

  /** Times a release and its round, and then brings the backlog back to its size. */
  long timeRelease() {
    AllocationId oldest = largeJobs.remove();
    long nanos = time(1, () -> scheduler.release(oldest));
    enqueue(makeWaiters(1));
    return nanos;
  }

  long timeSubmit() {
    Workload waiter = nextWaiter();
    return time(0, () -> scheduler.submit(waiter));
  }

  long timeLabelChange() {
    Node changed = node(labelsChanged % nodes, "v" + labelsChanged);
    labelsChanged++;
    return time(0, () -> scheduler.putNode(changed));
  }

  private long time(int starts, Runnable change) {
    long start = cpuNanos();
    change.run();
    List<Decision> decisions = scheduler.schedule();
    long nanos = cpuNanos() - start;
    largeJobs.addAll(expectStarts(starts, decisions));
    return nanos;
  }

  private Workload nextWaiter() {
    int number = waitersMade++;
    return owned(number, waiter(number, number % event.kinds()));
  }

  private Workload owned(int number, Workload workload) {
    return shared
        ? workload.toBuilder()
            .queue("default.q" + number % QUEUES)
            .user("u" + number % USERS)
            .build()
        : workload;
  }

  /** The scheduler has no threads, and its caller's CPU time suffers least from other load. */
  static long cpuNanos() {
    return THREADS.getCurrentThreadCpuTime();
  }

  static Schedulers.Builder builder() {
    return Schedulers.builder().clock(InstantSource.fixed(Instant.EPOCH));
  }

  static Node node(int index, String note) {
    return Node.builder("n" + index)
        .cpu("128")
        .memory("2048Gi")
        .gpus(8, "H100", "80Gi")
        .label("note", note)
        .build();
  }

  /** Each kind asks for its own amount of memory. */
  static Workload waiter(int number, int kind) {
    Request request = Request.builder().memory((1_048_576 + kind) + "Ki").gpus(7).build();
    return job("waiter-" + number, PRIORITY, request);
  }

  static Workload job(String id, int priority, Request request) {
    return Workload.builder(id).priority(priority).replica(request).build();
  }

  static List<AllocationId> expectStarts(int expected, List<Decision> decisions) {
    List<AllocationId> started = new ArrayList<>();
    for (Decision decision : decisions) {
      if (decision instanceof Decision.Allocated start) {
        started.add(start.allocation().id());
      } else if (decision instanceof Decision.Preempted) {
        throw new IllegalStateException("a needless preemption: " + decision);
      }
    }
    if (started.size() != expected) {
      throw new IllegalStateException("expected " + expected + " starts, got " + started.size());
    }
    return started;
  }
}
