package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.gpusched.core.Schedulers;
import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.Neighbors;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the scheduler's workloads and allocations in step with the pods that they stand for. */
final class Ledger {
  private static final Logger LOG = LoggerFactory.getLogger(Ledger.class);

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

  /** A workload's replicas, with those of one kind together and the minimum of each kind first. */
  private record Lineup(List<Member> members, Workload workload) {}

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
  void withdrawUnless(Job job, Offers.Offer offer) {
    Booking waiting = job.waiting;
    if (waiting != null && isSame(waiting, offer)) {
      describe(waiting);
    } else if (waiting != null) {
      scheduler.withdraw(waiting.workload.id());
      fit.remove(waiting);
      job.waiting = null;
    }
  }

  private boolean isSame(Booking waiting, Offers.Offer offer) {
    try {
      return !offer.needed().isEmpty()
          && new Lineup(waiting.replicas, waiting.workload)
              .equals(
                  toSubmit(waiting.workload.id(), offer, waiting.workload.wasPreemptedBefore()));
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
  void submit(Job job, Offers.Offer offer) {
    Lineup lineup =
        toSubmit(
            freeId(job),
            offer,
            offer.needed().stream().anyMatch(pod -> preempted.contains(pod.lineage())));
    scheduler.submit(lineup.workload);
    Booking booking = new Booking(job, lineup.workload, lineup.members);
    booking.wanted.addAll(lineup.members);
    fit.put(booking);
    job.waiting = booking;
  }

  private static Lineup toSubmit(String id, Offers.Offer offer, boolean preemptedBefore) {
    List<Member> members = offer.all();
    Map<Member, Request> requests = new HashMap<>();
    Set<String> paid = new HashSet<>();
    for (Member member : members) {
      // Of the members that share their resource claims, the first is charged for them.
      List<String> claims = Lists.transform(member.needs.devices().claims(), DeviceClaim::uid);
      boolean pays = paid.addAll(claims) || claims.isEmpty();
      requests.put(
          member, pays ? member.needs.request() : member.view.demand().resources().request());
    }
    return lineUp(
        Needs.workload(id, Lists.transform(members, member -> member.needs), filterOf(members))
            .preemptedBefore(preemptedBefore),
        members,
        offer.needed().size(),
        member -> requireNonNull(requests.get(member)));
  }

  /** Returns the node rules that some members all have, or null. */
  private static @Nullable NodeRules filterOf(List<Member> members) {
    List<NodeRules> rules = Lists.transform(members, member -> member.needs.rules());
    return rules.isEmpty() || Neighbors.differ(rules) ? null : rules.get(0);
  }

  /** The first {@code minimum} members must run together, and the others are surplus. */
  private static Lineup lineUp(
      Workload.Builder workload,
      List<Member> members,
      int minimum,
      Function<Member, Request> request) {
    if (minimum >= members.size()) {
      return new Lineup(members, workload.replicas(members.stream().map(request).toList()).build());
    }
    Map<Request, List<Member>> kinds =
        members.stream()
            .collect(Collectors.groupingBy(request, LinkedHashMap::new, Collectors.toList()));
    Set<Member> needed = Set.copyOf(members.subList(0, minimum));
    kinds.forEach(
        (kind, alike) ->
            workload.elasticReplicas(
                Math.max(1, (int) alike.stream().filter(needed::contains).count()),
                alike.size(),
                kind));
    return new Lineup(kinds.values().stream().flatMap(List::stream).toList(), workload.build());
  }

  /**
   * Books members that already have their nodes, as one allocation.
   *
   * @param joining the members that it lacks
   * @param minimum how many of them all must run. The newest beyond that are surplus
   */
  void restore(
      Job job,
      List<Member> placed,
      Offers.Offer joining,
      int minimum,
      boolean stopping,
      Instant now) {
    Map<Member, Holding> holdings = Maps.toMap(placed, this::holdingOf);
    List<Member> members =
        Stream.concat(placed.stream(), joining.all().stream())
            .sorted(Comparator.comparing(member -> !member.leads()))
            .toList();
    Instant started =
        Stream.concat(placed.stream().filter(Member::isPod).map(Member::startedAt), Stream.of(now))
            .min(Comparator.naturalOrder())
            .orElseThrow();
    AllocationId id = AllocationId.of("restored-" + restored++);
    Booking booking;
    try {
      Lineup lineup =
          lineUp(
              Needs.workload(
                  freeId(job),
                  Lists.transform(members, member -> member.needs),
                  filterOf(joining.all())),
              members,
              minimum,
              member ->
                  holdings.containsKey(member)
                      ? requireNonNull(holdings.get(member)).request()
                      : member.needs.request());
      Allocation.Builder allocation = Allocation.builder(id, lineup.workload, started);
      for (int replica = 0; replica < members.size(); replica++) {
        Member member = lineup.members.get(replica);
        Holding holding = holdings.get(member);
        if (holding != null) {
          allocation.assignment(holding.on(requireNonNull(member.placement()).node(), replica));
        }
      }
      scheduler.restore((stopping ? allocation.stoppingSince(now) : allocation).build());
      booking = new Booking(job, lineup.workload, lineup.members);
    } catch (IllegalArgumentException e) {
      if (joining.all().isEmpty()) {
        LOG.warn("Not counting {}, which no kubelet would admit: {}", job.name, e.getMessage());
      } else {
        joining.all().forEach(pod -> pod.obstacle = "It cannot be queued: " + e.getMessage() + ".");
        restore(job, placed, Offers.Offer.NONE, minimum, stopping, now);
      }
      return;
    }
    booking.allocation = id;
    booking.stopping = stopping;
    for (int replica = 0; replica < members.size(); replica++) {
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
