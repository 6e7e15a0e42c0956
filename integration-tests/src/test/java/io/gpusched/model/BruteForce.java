package io.gpusched.model;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Sets;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.testkit.audit.Books;
import io.gpusched.testkit.audit.Grant;
import io.gpusched.testkit.audit.Holding;
import io.gpusched.testkit.audit.Promise;
import io.gpusched.testkit.audit.ReplicaId;
import io.gpusched.testkit.audit.ReservedRoom;
import io.gpusched.testkit.audit.Scene;
import io.gpusched.testkit.audit.VictimRules;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Tries every node, device and set of victims for one workload. Only for small clusters. */
final class BruteForce {
  static final Duration VICTIM_TIMEOUT = Duration.ofMinutes(5);

  private final Books books;
  private final Workload workload;
  private final List<Integer> minimum;
  private final Instant now;
  private final Set<AllocationId> vacating = new HashSet<>();
  private final Set<ReplicaId> vacatingReplicas = new HashSet<>();

  BruteForce(Books books, Workload workload, Instant now) {
    this.books = books;
    this.workload = workload;
    this.now = now;
    minimum =
        IntStream.range(0, workload.replicas().size()).filter(workload::needs).boxed().toList();
    for (Allocation work : books.allocations().values()) {
      ReplicaId.stoppingIn(work)
          .filter(
              replica ->
                  now.isBefore(work.stoppingReplicas().get(replica.number()).plus(VICTIM_TIMEOUT)))
          .forEach(vacatingReplicas::add);
    }
    for (AllocationId id : books.stopping()) {
      Instant since = books.allocations().get(id).stoppingSince().orElseThrow();
      if (now.isBefore(since.plus(VICTIM_TIMEOUT))) {
        vacating.add(id);
      }
    }
  }

  /** Returns a place where the workload can start now, as backfill too. */
  Optional<Holding> start() {
    ReservedRoom kept =
        ReservedRoom.keptFrom(books, workload, List.of()).closedToBackfill(books, workload, now);
    return search(Scene.of(books), kept, holding -> true);
  }

  /** Returns this search with some replicas of elastic work gone as well. */
  BruteForce withoutReplicas(Collection<ReplicaId> replicas) {
    BruteForce search = new BruteForce(books, workload, now);
    search.vacatingReplicas.addAll(replicas);
    return search;
  }

  /** Returns a place for it once these, and the work that is stopping, have gone. */
  Optional<Holding> roomWithout(List<AllocationId> victims, List<Promise> displaced) {
    return roomWithout(victims, displaced, holding -> true);
  }

  private Optional<Holding> roomWithout(
      List<AllocationId> victims, List<Promise> displaced, Predicate<Holding> wanted) {
    Scene scene =
        Scene.of(books).without(vacating).withoutReplicas(vacatingReplicas).without(victims);
    return search(scene, ReservedRoom.keptFrom(books, workload, displaced), wanted);
  }

  /** Returns a victim or displaced reservation that the workload could do without. */
  Optional<String> spare(List<AllocationId> victims, List<Promise> displaced) {
    Stream<Optional<String>> spareVictims =
        victims.stream()
            .map(id -> roomWithout(except(victims, id), displaced).map(at -> id + ", by " + at));
    Stream<Optional<String>> sparePromises =
        displaced.stream()
            .map(
                promise ->
                    roomWithout(victims, except(displaced, promise))
                        .map(at -> "the reservation of " + promise.owner() + ", by " + at));
    return Stream.concat(spareVictims, sparePromises).flatMap(Optional::stream).findFirst();
  }

  /** Returns every allowed plan in which nothing can be spared, with one placement for each. */
  Stream<Grant> plans(Predicate<AllocationId> stoppable) {
    List<AllocationId> running =
        books.allocations().keySet().stream()
            .filter(id -> !books.stopping().contains(id) && stoppable.test(id))
            .filter(id -> isWithinReach(books.holding(id)))
            .toList();
    List<Promise> promises =
        books.promises().values().stream().filter(p -> isWithinReach(p.holding())).toList();
    if (roomWithout(running, promises).isEmpty()) {
      return Stream.empty();
    }
    return subsets(promises)
        .filter(displaced -> roomWithout(running, displaced).isPresent())
        .flatMap(displaced -> subsets(running).flatMap(victims -> plan(victims, displaced)));
  }

  private Stream<Grant> plan(List<AllocationId> victims, List<Promise> displaced) {
    Function<Holding, Grant> grant =
        preemptor -> new Grant(preemptor, victims, displaced, false, now);
    return roomWithout(
        victims, displaced, at -> new VictimRules(books, grant.apply(at)).fault().isEmpty())
        .filter(at -> spare(victims, displaced).isEmpty())
        .map(grant)
        .stream();
  }

  /** Only saves time: what this leaves out is never allowed, whatever else is taken. */
  private boolean isWithinReach(Holding victim) {
    Workload other = victim.workload();
    List<String> askerQueues = books.queuesOf(workload);
    List<String> askerSide = new ArrayList<>(askerQueues);
    askerSide.removeAll(books.queuesOf(other));
    return workload.mayPreempt()
        && other.isPreemptible()
        && askerSide.stream().noneMatch(path -> books.queue(path).isFence())
        && (other.priority() < workload.priority()
            || askerQueues.stream()
                .anyMatch(path -> books.queue(path).reclaim() == QueueSpec.Reclaim.FAIR_SHARE)
            || askerSide.stream().anyMatch(path -> !books.queue(path).guaranteed().isEmpty()));
  }

  private Optional<Holding> search(Scene scene, ReservedRoom kept, Predicate<Holding> wanted) {
    Predicate<Holding> fits =
        holding ->
            scene.faultOf(holding).isEmpty() && kept.brokenBy(holding, scene).findAny().isEmpty();
    return extend(List.of(), 0, fits, wanted);
  }

  /** Equal replicas are interchangeable, so each starts from the option that the last one took. */
  private Optional<Holding> extend(
      List<Assignment> placed,
      int firstOption,
      Predicate<Holding> fits,
      Predicate<Holding> wanted) {
    int next = placed.size() + 1;
    int replica = minimum.get(placed.size());
    List<Request> requests = workload.replicas();
    List<Assignment> options = options(replica);
    for (int option = firstOption; option < options.size(); option++) {
      Holding holding = books.holding(workload, plus(placed, options.get(option)));
      if (fits.test(holding)) {
        Optional<Holding> found =
            next == minimum.size()
                ? Optional.of(holding).filter(wanted)
                : extend(
                    holding.assignments(),
                    requests.get(minimum.get(next)).equals(requests.get(replica)) ? option : 0,
                    fits,
                    wanted);
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  private List<Assignment> options(int replica) {
    List<Assignment> all = new ArrayList<>();
    for (Node node : books.nodes().values()) {
      List<String> ids = node.gpus().stream().map(Gpu::id).toList();
      List<Assignment> options = List.of(Assignment.of(replica, node.name()));
      for (GpuClaim claim : workload.replicas().get(replica).claims()) {
        List<List<String>> choices = subsets(ids).filter(s -> s.size() == claim.count()).toList();
        options =
            options.stream()
                .flatMap(base -> choices.stream().map(s -> base.toBuilder().claim(s).build()))
                .toList();
      }
      all.addAll(options);
    }
    return all;
  }

  private static <T> Stream<List<T>> subsets(List<T> items) {
    return Sets.powerSet(ImmutableSet.copyOf(items)).stream().map(List::copyOf);
  }

  private static <T> List<T> except(List<T> items, T item) {
    return items.stream().filter(other -> !other.equals(item)).toList();
  }

  private static <T> List<T> plus(List<T> items, T item) {
    List<T> longer = new ArrayList<>(items);
    longer.add(item);
    return longer;
  }
}
