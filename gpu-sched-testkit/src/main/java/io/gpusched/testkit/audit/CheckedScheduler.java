package io.gpusched.testkit.audit;

import static io.gpusched.testkit.audit.Rules.agree;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import io.gpusched.cluster.Node;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.GpuTime;
import io.gpusched.scheduler.PendingPage;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.QueueStats;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.scheduler.SchedulerStats;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Passes calls to a scheduler, enters them in the books, and checks what comes back. */
public final class CheckedScheduler implements Scheduler {
  private final Scheduler scheduler;
  private final InstantSource clock;
  private final Books books;
  private final Arrivals arrivals = new Arrivals();
  private final DecisionAudit decisions;
  private final LossAudit losses;
  private final RepairAudit repairs;

  /** Wraps a scheduler. The observer sees each grant just before it is entered in the books. */
  public CheckedScheduler(Scheduler scheduler, BiConsumer<Books, Grant> observer) {
    if (scheduler.stats().waiting() > 0) {
      throw new IllegalArgumentException("wrap the scheduler before any workload waits in it");
    }
    this.scheduler = scheduler;
    clock = scheduler.clock();
    books = new Books(scheduler.snapshot());
    repairs = new RepairAudit(books);
    decisions = new DecisionAudit(books, arrivals, repairs, observer);
    losses = new LossAudit(books);
    books.allocations().keySet().forEach(losses::restored);
  }

  /** Returns the books. */
  public Books books() {
    return books;
  }

  /** Returns the workloads that wait, by the books. */
  public List<Workload> waiting() {
    return arrivals.waiting();
  }

  @Override
  public void putNode(Node node) {
    scheduler.putNode(node);
    losses.change(node.name(), () -> books.putNode(node));
  }

  @Override
  public boolean removeNode(String name) {
    boolean known = books.nodes().containsKey(name);
    agree("the result of removeNode", scheduler.removeNode(name), known);
    losses.change(name, () -> books.removeNode(name));
    return known;
  }

  @Override
  public Optional<Node> node(String name) {
    return agree("the node", scheduler.node(name), Optional.ofNullable(books.nodes().get(name)));
  }

  @Override
  public void setQueues(QueueTree queues) {
    scheduler.setQueues(queues);
    books.setQueues(queues);
  }

  @Override
  public boolean submit(Workload workload) {
    boolean isNew = !arrivals.isWaiting(workload.id()) && !books.isAllocated(workload.id());
    if (agree("the result of submit", scheduler.submit(workload), isNew)) {
      arrivals.add(workload, clock.instant());
    }
    return isNew;
  }

  @Override
  public boolean withdraw(String workloadId) {
    boolean wasMoved = !books.isAllocated(workloadId) && books.promises().containsKey(workloadId);
    boolean waits = wasMoved || arrivals.isWaiting(workloadId);
    if (agree("the result of withdraw", scheduler.withdraw(workloadId), waits)) {
      arrivals.forget(workloadId);
      books.unreserve(workloadId);
      books.forgetVictim(workloadId);
    }
    return waits;
  }

  @Override
  public List<Allocation> putWindow(Window window) {
    List<Allocation> inTheWay = scheduler.putWindow(window);
    books.windows.put(window.id(), window);
    return inTheWay;
  }

  @Override
  public boolean removeWindow(String id) {
    books.windows.remove(id);
    return scheduler.removeWindow(id);
  }

  @Override
  public boolean edit(String workloadId, Consumer<Workload.Builder> change) {
    List<Workload> edited = new ArrayList<>(1);
    boolean live =
        scheduler.edit(workloadId, change.andThen(builder -> edited.add(builder.build())));
    if (live) {
      arrivals.edit(edited.get(0));
      books.edit(edited.get(0));
    }
    return live;
  }

  @Override
  public boolean hold(String workloadId) {
    boolean waits =
        agree("the result of hold", scheduler.hold(workloadId), arrivals.isWaiting(workloadId));
    arrivals.setHeld(workloadId, waits);
    return waits;
  }

  @Override
  public boolean unhold(String workloadId) {
    arrivals.setHeld(workloadId, false);
    return agree(
        "the result of unhold", scheduler.unhold(workloadId), arrivals.isWaiting(workloadId));
  }

  @Override
  public boolean forbidPreemption(String workloadId) {
    return agree(
        "the result of forbidPreemption",
        scheduler.forbidPreemption(workloadId),
        arrivals.isWaiting(workloadId));
  }

  @Override
  public List<Decision> schedule() {
    Instant now = clock.instant();
    List<Decision> round = scheduler.schedule();
    losses.check(round);
    decisions.check(round);
    repairs.checkNoneIsOverdue(now);
    SchedulerStats stats = scheduler.stats();
    int stopping = books.stopping().size();
    agree("the number waiting", stats.waiting(), arrivals.size());
    agree("the number stopping", stats.stopping(), stopping);
    agree("the number running", stats.running(), books.allocations().size() - stopping);
    agree("the number of reservations", stats.reservations(), books.promises().size());
    if (books.isExact()) {
      // The scheduler counts GPUs by model and by memory only where a queue does.
      Resources.Builder counted = books.usage(QueueTree.ROOT).toBuilder();
      books.usage(QueueTree.ROOT).names().stream()
          .filter(name -> Books.isByDevice(name) && stats.allocated().get(name) == 0)
          .forEach(name -> counted.amount(name, 0));
      agree("the total allocated", stats.allocated(), counted.build());
    }
    return round;
  }

  @Override
  public boolean release(AllocationId id) {
    return ifLive("release", id, scheduler.release(id), this::end);
  }

  @Override
  public boolean release(AllocationId id, int replica) {
    Allocation live = books.allocations().get(id);
    List<Assignment> rest = new ArrayList<>(live == null ? List.of() : live.assignments());
    boolean held = rest.removeIf(assignment -> assignment.replica() == replica);
    if (agree("the result of release", scheduler.release(id, replica), held) && live != null) {
      if (rest.isEmpty()) {
        end(live);
      } else {
        keep(live, rest);
      }
    }
    return held;
  }

  @Override
  public boolean replace(AllocationId id, int replica, Duration keepFor) {
    Allocation live = books.allocations().get(id);
    boolean runs = live != null && !live.isStopping() && books.isOnlyAttempt(live);
    if (agree("the result of replace", scheduler.replace(id, replica, keepFor), runs)
        && live != null) {
      List<Assignment> rest = new ArrayList<>(live.assignments());
      rest.removeIf(assignment -> assignment.replica() == replica);
      repairs.asked(live, replica, clock.instant().plus(keepFor));
      if (rest.isEmpty()) {
        markStopping(live);
      } else {
        keep(live, rest);
        // The scheduler may stop the rest of its step, and says so only in the next round.
        Map<Integer, Instant> stopping = new HashMap<>(live.stoppingReplicas());
        stopping.putAll(
            Maps.filterKeys(
                scheduler.allocation(live.workload().id()).orElseThrow().stoppingReplicas(),
                Steps.stepOf(live.workload(), replica)::contains));
        books.put(
            requireNonNull(books.allocations().get(id)).toBuilder()
                .stoppingReplicas(stopping)
                .build());
      }
    }
    return runs;
  }

  private void keep(Allocation live, List<Assignment> rest) {
    Allocation.Builder left = live.toBuilder().assignments(rest);
    boolean allStop =
        !live.isStopping()
            && rest.stream()
                .allMatch(place -> live.stoppingReplicas().containsKey(place.replica()));
    books.put(left.build());
    if (allStop) {
      markStopping(left.build());
    }
  }

  private void markStopping(Allocation live) {
    books.put(
        live.toBuilder().stoppingSince(live.stoppingSince().orElseGet(clock::instant)).build());
    repairs.end(live.workload().id());
  }

  private void end(Allocation allocation) {
    books.remove(allocation.id());
    repairs.end(allocation.workload().id());
    String workloadId = allocation.workload().id();
    if (!arrivals.isWaiting(workloadId)) {
      arrivals.forget(workloadId);
      if (!allocation.isStopping()) {
        books.forgetVictim(workloadId);
      }
    }
  }

  @Override
  public boolean launchFailed(AllocationId id) {
    return ifLive(
        "launchFailed",
        id,
        scheduler.launchFailed(id),
        live -> {
          books.remove(id);
          repairs.end(live.workload().id());
          if (!arrivals.isWaiting(live.workload().id())) {
            arrivals.add(live.workload(), clock.instant());
          }
        });
  }

  @Override
  public boolean checkpoint(AllocationId id) {
    return ifLive(
        "checkpoint",
        id,
        scheduler.checkpoint(id),
        live -> books.put(live.toBuilder().checkpointedAt(clock.instant()).build()));
  }

  @Override
  public boolean markStopping(AllocationId id) {
    return ifLive("markStopping", id, scheduler.markStopping(id), this::markStopping);
  }

  @Override
  public boolean stopFailed(AllocationId id) {
    Allocation live = books.allocations().get(id);
    boolean stopping = live != null && (live.isStopping() || !live.stoppingReplicas().isEmpty());
    if (agree("the result of stopFailed", scheduler.stopFailed(id), stopping)) {
      books.put(
          requireNonNull(books.allocations().get(id)).toBuilder()
              .running()
              .stoppingReplicas(Map.of())
              .build());
    }
    return stopping;
  }

  private boolean ifLive(String call, AllocationId id, boolean result, Consumer<Allocation> entry) {
    Optional<Allocation> live = Optional.ofNullable(books.allocations().get(id));
    agree("the result of " + call, result, live.isPresent());
    live.ifPresent(entry);
    return result;
  }

  @Override
  public boolean restore(Allocation allocation) {
    boolean isNew = !books.allocations().containsKey(allocation.id());
    if (agree("the result of restore", scheduler.restore(allocation), isNew)) {
      arrivals.forget(allocation.workload().id());
      books.unreserve(allocation.workload().id());
      repairs.end(allocation.workload().id());
      books.put(allocation);
      losses.restored(allocation.id());
      if (allocation.isStopping()) {
        books.rememberVictim(allocation.workload().id());
      }
    }
    return isNew;
  }

  @Override
  public List<Allocation> reconcile(Set<AllocationId> live) {
    List<Allocation> released = scheduler.reconcile(live);
    Set<AllocationId> vanished = new HashSet<>(books.allocations().keySet());
    vanished.removeAll(live);
    Set<AllocationId> ids = released.stream().map(Allocation::id).collect(Collectors.toSet());
    agree("what reconcile releases", ids, vanished).stream()
        .map(id -> requireNonNull(books.allocations().get(id)))
        .forEach(this::end);
    return released;
  }

  @Override
  public Optional<Instant> nextWakeUp() {
    return scheduler.nextWakeUp();
  }

  @Override
  public InstantSource clock() {
    return clock;
  }

  @Override
  public void reconsider() {
    scheduler.reconsider();
  }

  @Override
  public void reconsiderWorkload(String workloadId) {
    scheduler.reconsiderWorkload(workloadId);
  }

  @Override
  public Optional<Allocation> allocation(String workloadId) {
    return scheduler.allocation(workloadId);
  }

  @Override
  public Explanation explain(String workloadId) {
    return scheduler.explain(workloadId);
  }

  @Override
  public Plan preview(Workload workload) {
    return scheduler.preview(workload);
  }

  @Override
  public PendingPage pending(PendingQuery query) {
    return scheduler.pending(query);
  }

  @Override
  public List<GpuTime> gpuTime() {
    return scheduler.gpuTime();
  }

  @Override
  public SavedState state() {
    return scheduler.state();
  }

  @Override
  public ClusterSnapshot snapshot() {
    return scheduler.snapshot();
  }

  @Override
  public SchedulerStats stats() {
    return scheduler.stats();
  }

  @Override
  public Map<String, QueueStats> queueStats() {
    return scheduler.queueStats();
  }
}
