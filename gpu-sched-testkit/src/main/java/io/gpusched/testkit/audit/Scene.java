package io.gpusched.testkit.audit;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The cluster as it would be with some allocations gone and some holdings added. */
public record Scene(
    Books books, Set<AllocationId> gone, Set<ReplicaId> goneReplicas, List<Holding> added) {
  /** Returns the cluster as it is. Reservations take no room in it. */
  public static Scene of(Books books) {
    return new Scene(books, Set.of(), Set.of(), List.of());
  }

  /** Returns this scene with these allocations gone too. */
  public Scene without(Collection<AllocationId> ids) {
    Set<AllocationId> all = new HashSet<>(gone);
    all.addAll(ids);
    return new Scene(books, all, goneReplicas, added);
  }

  /** Returns this scene with these replicas gone too. */
  public Scene withoutReplicas(Collection<ReplicaId> replicas) {
    Set<ReplicaId> all = new HashSet<>(goneReplicas);
    all.addAll(replicas);
    return new Scene(books, gone, all, added);
  }

  /** Returns this scene with all that a reservation waits for gone too. */
  public Scene readyFor(Promise promise) {
    return without(promise.waitsFor()).withoutReplicas(promise.waitsForReplicas());
  }

  boolean isReadyFor(Promise promise) {
    return gone.containsAll(promise.waitsFor())
        && promise.waitsForReplicas().stream()
            .allMatch(
                replica -> gone.contains(replica.allocation()) || goneReplicas.contains(replica));
  }

  /** Returns this scene with one more holding in it. */
  public Scene with(Holding holding) {
    List<Holding> all = new ArrayList<>(added);
    all.add(holding);
    return new Scene(books, gone, goneReplicas, all);
  }

  /** Returns what a queue and those below it are charged. */
  public Resources usage(String path) {
    Resources usage = books.usage(path);
    Set<AllocationId> changed = new HashSet<>(gone);
    goneReplicas.forEach(replica -> changed.add(replica.allocation()));
    for (AllocationId id : changed) {
      Holding holding = books.holding(id);
      if (holding.isIn(path)) {
        usage = usage.minus(holding.fullCharge());
        usage = gone.contains(id) ? usage : usage.plus(leftOf(id).fullCharge());
      }
    }
    for (Holding holding : added) {
      usage = holding.isIn(path) ? usage.plus(holding.fullCharge()) : usage;
    }
    return usage;
  }

  /** Returns an allocation without those of its replicas that are gone. */
  Holding leftOf(AllocationId id) {
    Holding whole = books.holding(id);
    return goneReplicas.isEmpty() || !whole.workload().isElastic()
        ? whole
        : books.holding(
            whole.workload(),
            whole.assignments().stream()
                .filter(place -> !goneReplicas.contains(new ReplicaId(id, place.replica())))
                .toList());
  }

  /** Returns why a holding cannot be added, or empty if it can. */
  public Optional<String> faultOf(Holding holding) {
    Set<Optional<String>> domains = new HashSet<>();
    for (String name : holding.nodes()) {
      Node node = books.nodes().get(name);
      if (node == null) {
        return Optional.of("there is no node " + name);
      }
      Optional<String> fault = new NodeFit(node, holding, holdingsOn(name)).fault();
      if (fault.isPresent()) {
        return Optional.of("node " + name + ": " + fault.get());
      }
      Optional<String> label = holding.workload().constraints().sameLabel();
      label.ifPresent(key -> domains.add(books.topology().domainOf(node, key)));
      if (domains.size() > 1 || domains.contains(Optional.<String>empty())) {
        return Optional.of("its nodes do not share a value of the label " + label.orElseThrow());
      }
    }
    if (!holding.workload().constraints().allowsMixedModels() && mixesModels(holding)) {
      return Optional.of("its equal replicas are on GPUs of different models");
    }
    return quotaFaultOf(holding);
  }

  private boolean mixesModels(Holding holding) {
    List<Request> replicas = holding.workload().replicas();
    Map<Request, Set<String>> models = new HashMap<>();
    Map<Request, Integer> counts = new HashMap<>();
    for (Assignment place : holding.assignments()) {
      Node node = requireNonNull(books.nodes().get(place.node()));
      counts.merge(replicas.get(place.replica()), 1, Integer::sum);
      for (String id : place.gpuIds()) {
        models
            .computeIfAbsent(replicas.get(place.replica()), absent -> new HashSet<>())
            .add(Resources.gpuModel(node.gpu(id).flatMap(Gpu::model).orElse("")));
      }
    }
    return models.entrySet().stream()
        .anyMatch(
            group -> group.getValue().size() > 1 && counts.getOrDefault(group.getKey(), 0) > 1);
  }

  private Optional<String> quotaFaultOf(Holding holding) {
    for (String path : books.queuesOf(holding.workload())) {
      for (Map.Entry<String, Long> max : books.queue(path).max().asMap().entrySet()) {
        long asked = holding.fullCharge().get(max.getKey());
        if (asked > 0 && asked > max.getValue() - usage(path).get(max.getKey())) {
          return Optional.of("it passes the max of " + max.getKey() + " of queue " + path);
        }
      }
      for (Map.Entry<String, Long> max : books.queue(path).maxPerUser().asMap().entrySet()) {
        long asked = holding.fullCharge().get(max.getKey());
        Predicate<Holding> ofUser =
            other -> other.isIn(path) && other.workload().user().equals(holding.workload().user());
        if (asked > 0 && asked > max.getValue() - total(ofUser, max.getKey())) {
          return Optional.of("it passes the maxPerUser of " + max.getKey() + " of queue " + path);
        }
      }
    }
    return holding.workload().isPreemptible()
        ? Optional.empty()
        : new Commitments(this, holding).fault();
  }

  /** Returns what the holdings that pass a test are charged in one resource. */
  long total(Predicate<Holding> test, String resource) {
    Stream<Holding> running =
        books.allocations().keySet().stream().filter(id -> !gone.contains(id)).map(this::leftOf);
    return Stream.concat(running, added.stream())
        .filter(test)
        .mapToLong(holding -> holding.fullCharge().get(resource))
        .sum();
  }

  private List<Holding> holdingsOn(String node) {
    List<Holding> present = new ArrayList<>(added);
    for (AllocationId id : books.onNode(node)) {
      if (!gone.contains(id)) {
        present.add(leftOf(id));
      }
    }
    return present;
  }
}
