package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Maps;
import io.gpusched.core.Schedulers;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps the scheduler's workloads and allocations in step with the pods that they stand for. */
final class Ledger {

  /**
   * A repair ends by the gang timeout, which unlike the library's allows for victims that are on
   * their way.
   */
  private static final Duration NO_DEADLINE = Duration.ofDays(365);

  final Scheduler scheduler;

  private final ClusterFit fit;
  private final Vetoes vetoes;

  /** A victim comes back as a new pod, so it is remembered by its controller. */
  private final Set<String> preempted =
      Collections.newSetFromMap(
          CacheBuilder.newBuilder().maximumSize(100_000).<String, Boolean>build().asMap());

  private long restored;

  Ledger(Schedulers.Builder builder, ClusterFit fit) {
    this.fit = fit;
    vetoes = new Vetoes(this::of);
    scheduler = builder.fitTest(fit).victimVeto(vetoes).build();
  }

  Booking of(Workload workload) {
    return find(workload).orElseThrow();
  }

  /** Returns the booking of a workload that may have been withdrawn. */
  Optional<Booking> find(Workload workload) {
    return Optional.ofNullable(fit.bookingOf(workload.id()));
  }

  /** Withdraws a job's waiting workload, unless it is what an offer would make. */
  void withdrawUnless(Job job, Offer offer) {
    Booking waiting = job.waiting;
    if (waiting != null && isSame(waiting, offer)) {
      describe(waiting);
    } else if (waiting != null) {
      scheduler.withdraw(waiting.workload.id());
      fit.remove(waiting);
      job.waiting = null;
    }
  }

  private boolean isSame(Booking waiting, Offer offer) {
    try {
      return !offer.needed().isEmpty()
          && new Lineup(waiting.replicas, waiting.workload)
              .equals(
                  Lineup.waiting(
                      waiting.workload.id(), offer, waiting.workload.wasPreemptedBefore()));
    } catch (IllegalArgumentException outOfRange) {
      return false;
    }
  }

  /**
   * Submits members that are to start together.
   *
   * @throws IllegalArgumentException if their queue takes no work, or they ask for what makes no
   *     sense
   */
  void submit(Job job, Offer offer) {
    Lineup lineup =
        Lineup.waiting(
            freeId(job),
            offer,
            offer.needed().stream().anyMatch(pod -> preempted.contains(pod.lineage())));
    scheduler.submit(lineup.workload());
    Booking booking = new Booking(job, lineup.workload(), lineup.members());
    booking.wanted.addAll(lineup.members());
    fit.put(booking);
    job.waiting = booking;
  }

  /**
   * Books members as one allocation. Those that have no node yet are its missing replicas.
   *
   * @throws IllegalArgumentException if they ask for what makes no sense
   */
  void restore(Job job, Offer offer, Instant now) {
    List<Member> placed = offer.all().stream().filter(pod -> pod.placement() != null).toList();
    Map<Member, Holding> holdings = Maps.toMap(placed, this::holdingOf);
    Instant started =
        Stream.concat(placed.stream().filter(Member::isPod).map(Member::startedAt), Stream.of(now))
            .min(Comparator.naturalOrder())
            .orElseThrow();
    Lineup lineup = Lineup.running(freeId(job), offer, holdings);
    Booking booking = new Booking(job, lineup.workload(), lineup.members());
    AllocationId id = AllocationId.of("restored-" + restored++);
    Allocation.Builder allocation = Allocation.builder(id, booking.workload, started);
    for (int replica = 0; replica < booking.replicas.size(); replica++) {
      Member member = booking.replicas.get(replica);
      Holding holding = holdings.get(member);
      if (holding != null) {
        allocation.assignment(holding.on(requireNonNull(member.placement()).node(), replica));
      }
    }
    booking.stopping = placed.get(0).isLeaving();
    scheduler.restore((booking.stopping ? allocation.stoppingSince(now) : allocation).build());
    booking.allocation = id;
    for (int replica = 0; replica < booking.replicas.size(); replica++) {
      Member member = booking.replicas.get(replica);
      if (holdings.containsKey(member)) {
        hold(booking, replica, requireNonNull(holdings.get(member)));
      } else {
        booking.wanted.add(member);
        if (booking.workload.needs(replica)) {
          scheduler.replace(id, replica, NO_DEADLINE);
        }
      }
    }
    fit.put(booking);
  }

  private Holding holdingOf(Member member) {
    Placement placement = requireNonNull(member.placement());
    return Holding.of(
        member.view.demand().resources(),
        member.needs.devices().holding(),
        placement,
        scheduler.node(placement.node()).orElse(null));
  }

  /**
   * Returns whether a pod still holds what was booked for it. Devices that it leaves open may be
   * any.
   */
  boolean isBookedAsItIs(Member pod) {
    Holding now = pod.needs.devices().holding();
    Holding booked = requireNonNull(pod.booked);
    return (now.request().equals(booked.request())
            || (pod.placement() != null && holdingOf(pod).request().equals(booked.request())))
        && (now.gpuIdsByClaim().isEmpty() || now.gpuIdsByClaim().equals(booked.gpuIdsByClaim()));
  }

  /** Records that the scheduler has placed some replicas. */
  Booking started(Allocation allocation, List<Assignment> assignments) {
    Booking booking = of(allocation.workload());
    if (booking.equals(booking.job.waiting)) {
      booking.job.waiting = null;
    }
    booking.allocation = allocation.id();
    for (Assignment assignment : assignments) {
      booking.wanted.remove(
          hold(
              booking,
              assignment.replica(),
              new Holding(
                  booking.workload.replicas().get(assignment.replica()),
                  assignment.gpuIdsByClaim())));
    }
    if (booking.wanted.isEmpty()) {
      fit.close(booking);
    }
    return booking;
  }

  private static Member hold(Booking booking, int replica, Holding holding) {
    Member member = booking.replicas.get(replica);
    member.booking = booking;
    member.replica = replica;
    member.booked = holding;
    return member;
  }

  /** Frees the room of a workload of which no pod was bound, and lets it wait after a back-off. */
  void launchFailed(Booking booking) {
    scheduler.launchFailed(requireNonNull(booking.allocation));
    booking.allocation = null;
    booking.replicas.forEach(pod -> pod.booking = null);
    booking.wanted.addAll(booking.replicas);
    fit.put(booking);
    booking.job.waiting = booking;
  }

  /** Frees a member's room. If it still holds any, its job books it again before a decision. */
  void vacate(Member member) {
    Booking booking = member.booking;
    if (booking != null) {
      member.booking = null;
      member.shrinking = false;
      scheduler.release(requireNonNull(booking.allocation), member.replica);
      if (booking.replicas.stream().noneMatch(booking::holds)) {
        fit.remove(booking);
      }
    }
  }

  void markStopping(Booking booking) {
    booking.stopping = true;
    scheduler.markStopping(requireNonNull(booking.allocation));
  }

  void stopFailed(Booking booking) {
    booking.stopping = false;
    booking.replicas.forEach(member -> member.shrinking = false);
    scheduler.stopFailed(requireNonNull(booking.allocation));
  }

  void rememberVictim(Member pod) {
    preempted.add(pod.lineage());
  }

  /** Tells the fit test what a workload's members are like now. */
  void describe(Booking booking) {
    if (fit.put(booking)) {
      scheduler.reconsiderWorkload(booking.workload.id());
    }
  }

  /** Has the workloads tried again for which a change on another node may have opened one. */
  void reconsiderAffected() {
    fit.takeAffected().forEach(booking -> scheduler.reconsiderWorkload(booking.workload.id()));
  }

  /** Takes note that a pod which holds room may now count differently against a budget. */
  void readinessChanged(Booking booking) {
    if (vetoes.hasBudgets()) {
      scheduler.reconsiderWorkload(booking.workload.id());
    }
  }

  /** Adds, replaces or, given null, removes a disruption budget. */
  void updateBudget(String name, @Nullable Budget budget) {
    if (vetoes.update(name, budget)) {
      scheduler.reconsider();
    }
  }

  private String freeId(Job job) {
    String id = job.name;
    for (int part = 2; fit.bookingOf(id) != null; part++) {
      id = job.name + "#" + part;
    }
    return id;
  }
}
