package io.gpusched.testkit.audit;

import static java.util.Objects.requireNonNull;

import io.gpusched.queue.QueueSpec;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Whom a preemptor may take: the rules of preemption, applied to a whole plan. */
public final class VictimRules {
  private final Books books;
  private final Grant grant;
  private final Holding preemptor;
  private final List<String> askerQueues;
  private final Scene before;
  private final Scene after;

  /** The same with the replicas above the minimums, which count only against each other. */
  private final Scene afterWithSurplus;

  /** Judges a grant against books in which it has not yet been entered. */
  public VictimRules(Books books, Grant grant) {
    this.books = books;
    this.grant = grant;
    // Only its minimum takes anything from others. The rest is growth into free room.
    Workload asker = grant.preemptor().workload();
    preemptor =
        books.holding(
            asker,
            grant.preemptor().assignments().stream()
                .filter(place -> asker.needs(place.replica()))
                .toList());
    askerQueues = books.queuesOf(preemptor.workload());
    List<ReplicaId> surplus =
        books.allocations().values().stream()
            .filter(work -> work.workload().isElastic() && work.workload().isPreemptible())
            .flatMap(VictimRules::surplusOf)
            .toList();
    before = usageWithout(List.of()).withoutReplicas(surplus);
    afterWithSurplus =
        usageWithout(grant.displaced()).without(grant.victims()).withoutReplicas(grant.shrunk());
    after = afterWithSurplus.withoutReplicas(surplus);
  }

  /** While work has lost all of its minimum, its first step that runs stands in for that. */
  private static Stream<ReplicaId> surplusOf(Allocation work) {
    Workload workload = work.workload();
    List<Integer> standIn =
        ReplicaId.of(work, workload::needs).findAny().isPresent()
            ? List.of()
            : ReplicaId.of(work, replica -> !work.stoppingReplicas().containsKey(replica))
                .findFirst()
                .map(first -> Steps.stepOf(workload, first.number()))
                .orElse(List.of());
    return ReplicaId.of(work, replica -> !workload.needs(replica) && !standIn.contains(replica));
  }

  /** Stopping work counts as gone, and only reservations made by preemption count as usage. */
  private Scene usageWithout(List<Promise> displaced) {
    List<Holding> reserved =
        ReservedRoom.keptFrom(books, preemptor.workload(), displaced).promises().stream()
            .filter(promise -> !promise.reservation().isByWaiting())
            .map(Promise::holding)
            .toList();
    return new Scene(
        books,
        books.stopping(),
        books.allocations().values().stream()
            .flatMap(ReplicaId::stoppingIn)
            .collect(Collectors.toSet()),
        reserved);
  }

  /** Returns the first victim or displaced reservation that is not allowed, and why. */
  public Optional<String> fault() {
    for (AllocationId id : grant.victims()) {
      Allocation victim = requireNonNull(books.allocations().get(id));
      String fault =
          isTooYoung(victim)
              ? "has not had its minimum runtime"
              : grant.isMove()
                  ? victim.workload().isMovable() ? null : "is not movable"
                  : victim.isProvisional() && grant.wasReserved()
                      ? null
                      : faultOf(after.leftOf(id));
      if (fault != null) {
        return Optional.of("victim " + victim.workload().id() + " " + fault);
      }
    }
    for (ReplicaId replica : grant.shrunk()) {
      String fault = faultOfShrinking(replica);
      if (fault != null) {
        return Optional.of(
            "replica " + replica.number() + " of " + replica.allocation() + " " + fault);
      }
    }
    for (Promise promise : grant.displaced()) {
      String fault = faultOf(promise.holding());
      if (fault != null) {
        return Optional.of("displaced " + promise.owner() + " " + fault);
      }
    }
    return Optional.empty();
  }

  private boolean isTooYoung(Allocation victim) {
    Duration minRuntime = books.inherited(victim.workload(), QueueSpec::minRuntime);
    return !minRuntime.isZero() && victim.startedAt().plus(minRuntime).isAfter(grant.time());
  }

  private @Nullable String faultOfShrinking(ReplicaId replica) {
    Allocation victim = requireNonNull(books.allocations().get(replica.allocation()));
    Workload workload = victim.workload();
    List<Integer> step = Steps.stepOf(workload, replica.number());
    if (step.isEmpty()
        || !ReplicaId.of(victim, step::contains).allMatch(grant.shrunk()::contains)) {
      return "is within the minimum, or goes without the rest of its step";
    }
    if (workload.equals(preemptor.workload())) {
      return null; // It gives its own surplus for a replacement.
    }
    if (!preemptor.workload().mayPreempt() || !workload.isPreemptible() || isTooYoung(victim)) {
      return "may not be preempted, or not by this workload or yet";
    }
    Holding holding =
        books.holding(
            workload,
            victim.assignments().stream().filter(place -> step.contains(place.replica())).toList());
    List<String> victimSide = new ArrayList<>(books.queuesOf(workload));
    List<String> askerSide = new ArrayList<>(askerQueues);
    victimSide.removeAll(askerQueues);
    askerSide.removeAll(books.queuesOf(workload));
    if (victimSide.stream().anyMatch(path -> isCovered(holding, path, afterWithSurplus, false))) {
      return "is protected";
    }
    if (askerSide.stream().anyMatch(path -> books.queue(path).isFence())) {
      return "is beyond a fence";
    }
    boolean reclaims =
        askerSide.stream()
                .filter(this::hasGuarantee)
                .limit(1)
                .anyMatch(
                    path ->
                        isCovered(preemptor, path, before, true)
                            || isCovered(preemptor, path, before, false))
            || (!askerSide.isEmpty()
                && books.queue(askerQueues.get(askerQueues.size() - askerSide.size() - 1)).reclaim()
                    == QueueSpec.Reclaim.FAIR_SHARE);
    return reclaims || workload.priority() <= preemptor.workload().priority()
        ? null
        : "is of higher priority";
  }

  private @Nullable String faultOf(Holding victim) {
    if (!preemptor.workload().mayPreempt()) {
      return "is taken by a workload that may not preempt";
    }
    if (!victim.workload().isPreemptible()) {
      return "is not preemptible";
    }
    List<String> victimQueues = books.queuesOf(victim.workload());
    List<String> shared = askerQueues.stream().filter(victimQueues::contains).toList();
    if (books.wasPreempted(preemptor.workload())
        && shared.stream()
            .anyMatch(
                path ->
                    Stream.of(true, false)
                        .anyMatch(
                            gpusOnly ->
                                isCovered(victim, path, after, gpusOnly)
                                    && !isCovered(preemptor, path, after, gpusOnly)))) {
      return "is covered where the preemptor, which was preempted before, is not";
    }
    boolean outranked = victim.workload().priority() < preemptor.workload().priority();
    if (victimQueues.equals(askerQueues)) {
      return outranked ? null : "is not of lower priority";
    }
    List<String> askerSide = askerQueues.subList(shared.size(), askerQueues.size());
    List<String> victimSide = victimQueues.subList(shared.size(), victimQueues.size());
    Optional<String> highest = askerSide.stream().filter(this::hasGuarantee).findFirst();
    boolean inFull = highest.filter(path -> isCovered(preemptor, path, before, false)).isPresent();
    boolean usesGpus = victim.charge().gpuMillis() > 0;
    if (victimSide.stream().anyMatch(path -> isCovered(victim, path, after, usesGpus && !inFull))) {
      return "is protected";
    }
    if (askerSide.stream().anyMatch(path -> books.queue(path).isFence())) {
      return "is beyond a fence";
    }
    if (inFull
        || (usesGpus
            && highest.filter(path -> isCovered(preemptor, path, before, true)).isPresent())) {
      return null;
    }
    boolean bySharing =
        books.queue(shared.get(shared.size() - 1)).reclaim() == QueueSpec.Reclaim.FAIR_SHARE
            && !askerSide.isEmpty();
    if (bySharing && victimSide.isEmpty()) {
      return null; // Its leaf is gone, and the books keep no share for what stands in for that.
    }
    boolean allowed =
        bySharing
            ? preemptor.charge().get(sharedResource()) > 0
                && share(victim, victimSide.get(0), after)
                    > Math.max(0, share(preemptor, askerSide.get(0), before))
            : (outranked && victimSide.stream().noneMatch(this::hasGuarantee));
    return allowed ? null : "is taken by a preemptor that may not reclaim";
  }

  private String sharedResource() {
    return preemptor.charge().gpuMillis() > 0 ? Resources.GPU : Resources.CPU;
  }

  /** Returns what a queue would borrow with a holding, over its weight. */
  private double share(Holding holding, String path, Scene others) {
    String name = sharedResource();
    QueueSpec queue = books.queue(path);
    long used = others.usage(path).get(name) + holding.charge().get(name);
    return holding.charge().get(name) == 0
        ? 0
        : (double) (used - queue.guaranteed().get(name)) / queue.weight();
  }

  private boolean hasGuarantee(String path) {
    return !books.queue(path).guaranteed().isEmpty();
  }

  private boolean isCovered(Holding holding, String path, Scene others, boolean gpusOnly) {
    Resources guarantee = books.queue(path).guaranteed();
    List<String> names = new ArrayList<>(guarantee.names());
    names.retainAll(holding.fullCharge().names());
    List<String> ofGpus =
        names.stream()
            .filter(name -> name.equals(Resources.GPU) || Books.isByDevice(name))
            .toList();
    boolean needsGpus = gpusOnly || holding.charge().gpuMillis() > 0;
    if ((needsGpus ? ofGpus : names).isEmpty()) {
      return false;
    }
    Resources usage = others.usage(path).plus(holding.fullCharge());
    return (gpusOnly ? ofGpus : names)
        .stream().allMatch(name -> usage.get(name) <= guarantee.get(name));
  }
}
