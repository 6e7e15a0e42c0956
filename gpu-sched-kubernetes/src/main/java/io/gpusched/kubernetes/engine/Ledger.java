package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import io.gpusched.cluster.Node;
import io.gpusched.core.Schedulers;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.Neighbors;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.model.Presence;
import io.gpusched.kubernetes.model.Standing;
import io.gpusched.preemption.VictimVeto;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the scheduler's workloads and allocations in step with the pods that they stand for. */
final class Ledger {
  private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);

  final Scheduler scheduler;
  private final Neighbors neighbors = new Neighbors();
  private final Map<String, Booking> byWorkload = new HashMap<>();
  private final Map<String, Budget> budgets = new HashMap<>();

  /** A victim comes back as a new pod, so it is remembered by its controller. */
  private final Set<String> preempted =
      Collections.newSetFromMap(
          CacheBuilder.newBuilder().maximumSize(100_000).<String, Boolean>build().asMap());

  private long restored;

  Ledger(Schedulers.Builder builder) {
    scheduler = builder.fitTest(neighbors).victimVeto(new Budgets()).build();
  }

  Booking of(Workload workload) {
    return requireNonNull(byWorkload.get(workload.id()), workload.id());
  }

  /** Returns the booking of a workload that may have been withdrawn. */
  Optional<Booking> find(Workload workload) {
    return Optional.ofNullable(byWorkload.get(workload.id()));
  }

  /** Withdraws a job's waiting workload, unless it is what these pods and rules would make. */
  void withdrawUnless(Job job, List<Member> pods, List<NodeRules> rules) {
    Booking waiting = job.waiting;
    if (waiting == null) {
      return;
    }
    Workload old = waiting.workload;
    if (waiting.replicas.equals(pods)
        && old.equals(workload(old.id(), pods, rules, old.wasPreemptedBefore()))) {
      describe(waiting, rules);
    } else {
      withdraw(job);
    }
  }

  void withdraw(Job job) {
    Booking waiting = job.waiting;
    if (waiting != null) {
      scheduler.withdraw(waiting.workload.id());
      forget(waiting);
      job.waiting = null;
    }
  }

  /**
   * Submits pods that are to start together.
   *
   * @throws IllegalArgumentException if their queue takes no work, or their total is too large
   */
  void submit(Job job, List<Member> pods, List<NodeRules> rules) {
    boolean again = pods.stream().anyMatch(pod -> preempted.contains(pod.lineage()));
    Workload workload = workload(freeId(job), pods, rules, again);
    scheduler.submit(workload);
    job.waiting = remember(new Booking(job, workload, pods), rules);
  }

  private static Workload workload(
      String id, List<Member> pods, List<NodeRules> rules, boolean preemptedBefore) {
    return builder(id, pods)
        .replicas(pods.stream().map(pod -> pod.view.demand().resources().request()).toList())
        .constraints(Neighbors.constraints(rules))
        .preemptedBefore(preemptedBefore)
        .build();
  }

  private static Workload.Builder builder(String id, List<Member> pods) {
    return Standing.workload(id, pods.stream().map(pod -> pod.view.demand().standing()).toList());
  }

  /** Books pods that already have their nodes, as one allocation. */
  void restore(Job job, List<Member> pods, boolean stopping, Instant now) {
    List<Holding> holdings = new ArrayList<>();
    for (Member pod : pods) {
      Placement placement = requireNonNull(pod.placement());
      Node node = scheduler.node(placement.node()).orElse(null);
      holdings.add(Holding.of(pod.view.demand().resources(), placement, node, holdings.size()));
    }
    Instant started =
        Stream.concat(pods.stream().map(Member::startedAt), Stream.of(now))
            .min(Comparator.naturalOrder())
            .orElseThrow();
    AllocationId id = AllocationId.of("restored-" + restored++);
    try {
      Workload workload =
          builder(freeId(job), pods)
              .replicas(holdings.stream().map(Holding::request).toList())
              .build();
      Allocation.Builder allocation =
          Allocation.builder(id, workload, started)
              .assignments(holdings.stream().map(Holding::assignment).toList());
      scheduler.restore((stopping ? allocation.stoppingSince(now) : allocation).build());
      Booking booking = remember(new Booking(job, workload, pods), List.of());
      hold(booking, id);
      booking.stopping = stopping;
    } catch (IllegalArgumentException e) {
      LOG.warn("Not counting {}, which no kubelet would admit: {}", job.name, e.getMessage());
    }
  }

  /** Records that the scheduler has started a waiting workload. */
  Booking started(Allocation allocation) {
    Booking booking = of(allocation.workload());
    booking.job.waiting = null;
    booking.reservation = null;
    hold(booking, allocation.id());
    return booking;
  }

  private static void hold(Booking booking, AllocationId id) {
    booking.allocation = id;
    for (int i = 0; i < booking.replicas.size(); i++) {
      booking.replicas.get(i).booking = booking;
      booking.replicas.get(i).replica = i;
    }
  }

  /** Frees the room of a workload of which no pod was bound, and lets it wait after a back-off. */
  void launchFailed(Booking booking) {
    scheduler.launchFailed(requireNonNull(booking.allocation));
    booking.allocation = null;
    booking.replicas.forEach(pod -> pod.booking = null);
    booking.job.waiting = booking;
  }

  /** Frees a pod's room. If the pod still holds any, its job books it again before a decision. */
  void vacate(Member pod) {
    Booking booking = pod.booking;
    if (booking != null) {
      pod.booking = null;
      scheduler.release(requireNonNull(booking.allocation), pod.replica);
      if (booking.replicas.stream().noneMatch(booking::holds)) {
        forget(booking);
      }
    }
  }

  void markStopping(Booking booking) {
    booking.stopping = true;
    scheduler.markStopping(requireNonNull(booking.allocation));
  }

  void stopFailed(Booking booking) {
    booking.stopping = false;
    scheduler.stopFailed(requireNonNull(booking.allocation));
  }

  void rememberVictim(Member pod) {
    preempted.add(pod.lineage());
  }

  /** Takes note of new labels on a pod that holds room. */
  void relabelled(Booking booking) {
    describe(booking, List.of());
  }

  /** Takes note that a pod which holds room may now count differently against a budget. */
  void readinessChanged(Booking booking) {
    if (!budgets.isEmpty()) {
      scheduler.reconsiderWorkload(booking.workload.id());
    }
  }

  /** Adds, replaces or, given null, removes a disruption budget. */
  void updateBudget(String name, @Nullable Budget budget) {
    Budget old = budget == null ? budgets.remove(name) : budgets.put(name, budget);
    if (!Objects.equals(old, budget)) {
      scheduler.reconsider();
    }
  }

  /** Refuses the victims whose eviction a disruption budget would refuse, whoever asks. */
  private final class Budgets implements VictimVeto {
    @Override
    public boolean vetoes(Context context) {
      return !budgets.isEmpty()
          && Budget.refuse(
              budgets.values(), pods(context.victims()), pods(context.alreadyStopping()));
    }

    @Override
    public Object equivalenceKey(Workload preemptor) {
      return "";
    }
  }

  private List<PodView> pods(List<Allocation> allocations) {
    return allocations.stream()
        .flatMap(allocation -> of(allocation.workload()).holders().stream())
        .map(pod -> pod.view)
        .toList();
  }

  private String freeId(Job job) {
    String id = job.name;
    for (int part = 2; byWorkload.containsKey(id); part++) {
      id = job.name + "#" + part;
    }
    return id;
  }

  private Booking remember(Booking booking, List<NodeRules> rules) {
    byWorkload.put(booking.workload.id(), booking);
    describe(booking, rules);
    return booking;
  }

  private void describe(Booking booking, List<NodeRules> rules) {
    List<Presence> presences =
        booking.replicas.stream().map(pod -> pod.view.demand().presence()).toList();
    if (neighbors.put(booking.workload.id(), presences, rules)) {
      scheduler.reconsiderWorkload(booking.workload.id());
    }
  }

  private void forget(Booking booking) {
    byWorkload.remove(booking.workload.id());
    neighbors.remove(booking.workload.id());
  }
}
