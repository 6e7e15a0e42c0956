package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.audit.CheckedScheduler;
import io.gpusched.testkit.audit.Grant;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;

/** Drives a checked scheduler through a script, as a careless but honest host would. */
final class Host {
  /** Keeps the backlog within what brute force can get through. */
  private static final int MAX_WAITING = 6;

  private static final int MAX_ROUNDS = 400;

  final Script script;
  final ManualClock clock = new ManualClock();
  final Journal journal = new Journal();
  final History history = new History();
  private final Schedulers.Builder settings;
  private final List<AllocationId> ended = new ArrayList<>();
  private final List<Optional<Instant>> wakeUps = new ArrayList<>();
  private final Deque<Optional<Instant>> borrowedWakeUps = new ArrayDeque<>();
  private BiConsumer<Books, Grant> onGrant = (books, grant) -> {};
  private Runnable afterStep = () -> {};
  private Consumer<List<Decision>> afterRound = round -> {};
  private CheckedScheduler scheduler;
  private int submitted;

  Host(Script script, Schedulers.Builder settings) {
    this.script = script;
    this.settings = settings.clock(clock);
    scheduler = freshScheduler();
    setQueues(script.queues());
    script.nodes().forEach(scheduler::putNode);
  }

  private CheckedScheduler freshScheduler() {
    Scheduler recorded = journal.recording(settings.build());
    return new CheckedScheduler(recorded, (books, grant) -> onGrant.accept(books, grant));
  }

  CheckedScheduler scheduler() {
    return scheduler;
  }

  Books books() {
    return scheduler.books();
  }

  Host onGrant(BiConsumer<Books, Grant> check) {
    onGrant = check;
    return this;
  }

  Host afterStep(Runnable check) {
    afterStep = check;
    return this;
  }

  Host afterRound(Consumer<List<Decision>> check) {
    afterRound = check;
    return this;
  }

  /**
   * Keeps two hosts' clocks together, since a scheduler may ask for a wake-up that it can spare.
   */
  Host wakingWith(Host other) {
    borrowedWakeUps.addAll(other.wakeUps);
    return this;
  }

  /** Runs the script, and then whatever follows. A failure shows the journal. */
  Host play(Runnable epilogue) {
    journal.explaining(
        () -> {
          for (Step step : script.steps()) {
            step.action().accept(this);
            afterStep.run();
            if (step.thenSchedule()) {
              schedule();
            }
          }
          epilogue.run();
        });
    return this;
  }

  private void schedule() {
    List<Decision> round = scheduler.schedule();
    if (!round.isEmpty()) {
      scheduler.waiting().forEach(workload -> history.contested.add(workload.id()));
    }
    afterRound.accept(round);
  }

  /** Resubmits every victim at once, and follows every timer, until nothing more happens. */
  void settle() {
    for (int round = 0; round < MAX_ROUNDS; round++) {
      schedule();
      if (!books().stopping().isEmpty()) {
        List.copyOf(books().stopping()).forEach(this::end);
      } else if (scheduler.nextWakeUp().isPresent()) {
        wakeUp();
      } else {
        return;
      }
    }
    throw new AssertionError("with demand fixed, preemptions and timers must stop");
  }

  /** Lets all work finish, oldest first. */
  void drain() {
    for (settle(); !books().allocations().isEmpty(); settle()) {
      release(0);
    }
  }

  void submit(Workload pattern, int pick) {
    if (scheduler.waiting().size() >= MAX_WAITING) {
      withdraw(pick / 2);
    }
    List<String> leaves = leaves();
    String leaf = leaves.get(pick % leaves.size());
    enter(pattern.toBuilder().id("w" + ++submitted).queue(leaf).build());
  }

  private void enter(Workload workload) {
    if (books().queues().accepts(workload.queue()) && scheduler.submit(workload)) {
      history.enteredAt.put(workload.id(), history.latest);
    }
  }

  List<String> leaves() {
    QueueTree queues = books().queues();
    return queues.isAutomatic()
        ? List.of("a", "c")
        : queues.asMap().keySet().stream().filter(queues::accepts).toList();
  }

  void submitAgain(int pick) {
    with(scheduler.waiting(), pick, this::enter);
    with(books().allocations().values(), pick, live -> enter(live.workload()));
  }

  void withdraw(int pick) {
    with(scheduler.waiting(), pick, workload -> scheduler.withdraw(workload.id()));
  }

  void release(int pick) {
    withLive(pick, this::end);
  }

  void releaseStopping(int pick) {
    with(books().stopping(), pick, this::end);
  }

  private void end(AllocationId id) {
    Allocation allocation = books().allocations().get(id);
    scheduler.release(id);
    ended.add(id);
    if (allocation.isStopping() && books().wasPreempted(allocation.workload())) {
      enter(allocation.workload());
    }
  }

  void releaseReplica(int pick) {
    withLive(
        pick / 3,
        id -> scheduler.release(id, pick % books().holding(id).workload().replicas().size()));
  }

  /** Repeats every kind of report about an allocation that has ended. */
  void reportLate(int pick) {
    with(
        ended,
        pick,
        id -> {
          List<Boolean> accepted =
              List.of(
                  scheduler.release(id),
                  scheduler.release(id, 0),
                  scheduler.launchFailed(id),
                  scheduler.checkpoint(id),
                  scheduler.markStopping(id),
                  scheduler.stopFailed(id));
          assertThat(accepted).as("late reports about %s", id).containsOnly(false);
        });
  }

  void failLaunch(int pick) {
    withLive(
        pick,
        id -> {
          String workload = books().holding(id).workload().id();
          scheduler.launchFailed(id);
          history.enteredAt.put(workload, history.latest);
          history.launchFailedAt.put(workload, history.latest);
          ended.add(id);
        });
  }

  void checkpoint(int pick) {
    withLive(pick, scheduler::checkpoint);
  }

  void markStopping(int pick) {
    withLive(pick, scheduler::markStopping);
  }

  void failStop(int pick) {
    with(
        books().stopping(),
        pick,
        id -> {
          scheduler.stopFailed(id);
          history.stopFailedAt.put(id, history.latest);
        });
  }

  void reconcile(int pick) {
    Set<AllocationId> live = new HashSet<>(books().allocations().keySet());
    withLive(pick, live::remove);
    scheduler.reconcile(live).forEach(allocation -> ended.add(allocation.id()));
  }

  void removeNode(int pick) {
    with(script.nodes(), pick, node -> scheduler.removeNode(node.name()));
  }

  void repairNode(int pick) {
    with(script.nodes(), pick, scheduler::putNode);
  }

  void replaceNode(int pick, Node other) {
    with(
        script.nodes(),
        pick,
        node -> scheduler.putNode(other.toBuilder().name(node.name()).build()));
  }

  void flipCordon(int pick) {
    withNode(
        pick, node -> scheduler.putNode(node.toBuilder().cordoned(!node.isCordoned()).build()));
  }

  void flipGpuHealth(int pick) {
    withNode(
        pick / 4,
        node ->
            with(
                node.gpus(),
                pick,
                gpu -> {
                  Gpu flipped = gpu.toBuilder().healthy(!gpu.isHealthy()).build();
                  scheduler.putNode(node.toBuilder().putGpu(flipped).build());
                }));
  }

  void setQueues(QueueTree queues) {
    scheduler.setQueues(queues);
  }

  void advance(Duration jump) {
    clock.advance(jump);
    history.latest = Collections.max(List.of(history.latest, clock.instant()));
    journal.note("clock", clock.instant().getEpochSecond());
  }

  void wakeUp() {
    Optional<Instant> next =
        borrowedWakeUps.isEmpty() ? scheduler.nextWakeUp() : borrowedWakeUps.remove();
    wakeUps.add(next);
    next.ifPresent(time -> advance(Duration.between(clock.instant(), time)));
  }

  /** Starts a new scheduler from the live allocations, in an order that the pick shuffles. */
  void restart(int pick) {
    CheckedScheduler old = scheduler;
    List<Workload> waiting = new ArrayList<>();
    for (Workload workload : old.waiting()) {
      waiting.add(workload.toBuilder().preemptedBefore(books().wasPreempted(workload)).build());
      old.withdraw(workload.id());
    }
    ClusterSnapshot truth = old.snapshot();
    journal.note("restart", "");
    advance(Duration.between(clock.instant(), history.latest).plusSeconds(1));
    scheduler = freshScheduler();
    List<Runnable> reports = new ArrayList<>(List.of(() -> setQueues(truth.queues())));
    truth.nodes().forEach(node -> reports.add(() -> scheduler.putNode(node)));
    truth.allocations().forEach(live -> reports.add(() -> scheduler.restore(live)));
    with(truth.allocations(), pick, live -> reports.add(() -> scheduler.restore(live)));
    Collections.shuffle(reports, new Random(pick));
    reports.forEach(Runnable::run);
    FreeRoom before = FreeRoom.of(old, leaves().get(0));
    FreeRoom after = FreeRoom.of(scheduler, leaves().get(0));
    assertThat(after.byNode()).as("free room after a restart").isEqualTo(before.byNode());
    if (books().isExact()) {
      assertThat(after).as("charges after a restart").isEqualTo(before);
    }
    history.stopFailedAt.clear();
    history.launchFailedAt.clear();
    waiting.forEach(this::enter);
  }

  private void withLive(int pick, Consumer<AllocationId> action) {
    with(books().allocations().keySet(), pick, action);
  }

  private void withNode(int pick, Consumer<Node> action) {
    with(books().nodes().values(), pick, action);
  }

  private static <T> void with(Collection<T> items, int pick, Consumer<T> action) {
    if (!items.isEmpty()) {
      action.accept(List.copyOf(items).get(pick % items.size()));
    }
  }
}
