package io.gpusched.testkit.audit;

import static io.gpusched.testkit.audit.Rules.require;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Comparators;
import com.google.common.collect.Sets;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Checks that a workload gets back just the replicas that the host has asked for, or is told so.
 */
final class RepairAudit {
  private record Wish(Allocation allocation, Set<Integer> replicas, Instant deadline) {}

  private final Books books;
  private final Map<String, Wish> byWorkload = new HashMap<>();

  RepairAudit(Books books) {
    this.books = books;
  }

  void asked(Allocation allocation, int replica, Instant deadline) {
    if (allocation.workload().needs(replica)) {
      byWorkload.merge(
          allocation.workload().id(),
          new Wish(allocation, Set.of(replica), deadline),
          (one, other) ->
              new Wish(
                  allocation,
                  Sets.union(one.replicas, other.replicas).immutableCopy(),
                  Comparators.min(one.deadline, other.deadline)));
    }
  }

  /** Ends a workload's repair, if it has one, and with it any reservation. */
  void end(String workloadId) {
    if (byWorkload.remove(workloadId) != null) {
      books.unreserve(workloadId);
    }
  }

  boolean isAskedFor(Holding holding) {
    Wish wish = byWorkload.get(holding.workload().id());
    return wish != null
        && wish.replicas.equals(
            holding.assignments().stream().map(Assignment::replica).collect(Collectors.toSet()));
  }

  void failed(Decision.RepairFailed decision) {
    Allocation live = books.allocations().get(decision.allocation().id());
    Wish wish = byWorkload.get(decision.workload().id());
    // If no replica was left to run, the books had it stopping as soon as the host asked.
    if (live != null && !live.isStopping() && wish != null) {
      require(!wish.deadline.isAfter(decision.time()), "a repair must have its time", live);
      books.put(live.toBuilder().stoppingSince(decision.time()).build());
      end(decision.workload().id());
    }
    books.rememberVictim(decision.workload().id());
  }

  void checkNoneIsOverdue(Instant now) {
    byWorkload
        .values()
        .forEach(
            wish ->
                require(wish.deadline.isAfter(now), "a repair must end in time", wish.allocation));
  }

  /** Checks that new replicas are in the domain, and on the GPU models, of those that run. */
  void checkBeside(Allocation running, List<Assignment> added) {
    Workload workload = running.workload();
    for (Assignment place : added) {
      Node node = requireNonNull(books.nodes().get(place.node()));
      List<Node> others =
          running.assignments().stream()
              .map(other -> books.nodes().get(other.node()))
              .filter(Objects::nonNull)
              .toList();
      workload
          .constraints()
          .sameLabel()
          .ifPresent(
              label ->
                  require(
                      others.isEmpty()
                          || others.stream()
                              .anyMatch(
                                  other ->
                                      books
                                          .topology()
                                          .domainOf(other, label)
                                          .equals(books.topology().domainOf(node, label))),
                      "a new replica must stay in its gang's domain",
                      place));
      Set<String> models =
          running.assignments().stream()
              .filter(
                  other ->
                      workload
                          .replicas()
                          .get(other.replica())
                          .equals(workload.replicas().get(place.replica())))
              .flatMap(this::modelsOf)
              .collect(Collectors.toSet());
      require(
          workload.constraints().allowsMixedModels()
              || models.isEmpty()
              || modelsOf(place).allMatch(models::contains),
          "a new replica must stay on its gang's GPU model",
          place);
    }
  }

  private Stream<String> modelsOf(Assignment place) {
    return Stream.ofNullable(books.nodes().get(place.node()))
        .flatMap(node -> place.gpuIds().stream().flatMap(id -> node.gpu(id).stream()))
        .map(gpu -> Resources.gpuModel(gpu.model().orElse("")));
  }
}
