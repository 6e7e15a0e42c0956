package io.gpusched.kubernetes.dump;

import io.gpusched.cluster.Topology;
import io.gpusched.kubernetes.devices.Inventory;
import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.model.Neighbors;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodResources;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.kubernetes.needs.Resolver;
import io.gpusched.kubernetes.objects.Lookup;
import io.gpusched.kubernetes.objects.ObjectStore;
import io.gpusched.placement.FitTest;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.trace.ClusterTrace;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A cluster's nodes, empty, and its pods as work that is yet to be placed.
 *
 * @param trace has a job that never ends for each pod or gang, from when that was complete
 * @param fitTest keeps apart those whose host ports or anti-affinity collide
 */
public record ClusterDump(ClusterTrace trace, FitTest fitTest) {
  /**
   * Returns the cluster that the output of {@code kubectl get nodes,pods -A} lists.
   *
   * @throws IllegalArgumentException if it has no nodes, or a pod's queue is not a leaf
   */
  public static ClusterDump of(Listing listing, QueueTree queues, Consumer<String> warnings) {
    listing.unusable.forEach(
        (node, why) -> warnings.accept("leaving out the node " + node + ": " + why));
    if (listing.nodes.isEmpty()) {
      throw new IllegalArgumentException(
          "there are no nodes in it. Save the output of kubectl get nodes,pods -A -o yaml");
    }
    if (!listing.otherKinds.isEmpty()) {
      warnings.accept("ignoring objects of the kinds " + String.join(", ", listing.otherKinds));
    }
    Resolver resolver = new Resolver(Topology.none(), new Inventory());
    resolver.setQueues(queues);
    listing.nodes.forEach(resolver::putNode);
    Lookup nothing = new ObjectStore<>(kind -> {}, reader -> {}).peek();
    Map<PodKey, Needs> read = new HashMap<>();
    Function<PodView, Needs> needs =
        pod -> read.computeIfAbsent(pod.key(), key -> resolver.of(pod, "anywhere", nothing));
    List<List<PodView>> jobs = jobs(listing, needs, warnings);
    Instant first =
        jobs.stream()
            .map(job -> job.get(0).state().created())
            .filter(Instant.EPOCH::isBefore)
            .min(Comparator.naturalOrder())
            .orElse(Instant.EPOCH);
    Neighbors neighbors = new Neighbors();
    List<TraceJob> arrivals = new ArrayList<>();
    for (List<PodView> job : jobs) {
      Duration submit = Duration.between(first, job.get(job.size() - 1).state().created());
      arrivals.add(
          TraceJob.of(workload(job, job.stream().map(needs).toList(), listing, neighbors))
              .submittedAt(submit.isNegative() ? Duration.ZERO : submit));
    }
    arrivals.sort(Comparator.comparing(TraceJob::submitTime));
    return new ClusterDump(
        ClusterTrace.of(List.copyOf(listing.nodes.values()), queues, arrivals), neighbors);
  }

  /** Returns the pods to place, by gang. Pinned pods without GPUs only make their nodes smaller. */
  private static List<List<PodView>> jobs(
      Listing listing, Function<PodView, Needs> needs, Consumer<String> warnings) {
    Map<String, List<PodView>> jobs = new LinkedHashMap<>();
    Map<String, List<PodKey>> doubts = new LinkedHashMap<>();
    for (PodView pod : listing.pods.values().stream().sorted(PodView.BY_AGE).toList()) {
      if (pod.state().finished() || pod.state().terminating()) {
        continue;
      }
      Request request = pod.demand().resources().request();
      Placement placement = pod.placement();
      List<String> notes = new ArrayList<>();
      if (pod.state().gated()) {
        notes.add("left out. It has a scheduling gate.");
      } else if (pod.demand().resources().equals(PodResources.UNKNOWN)
          && !pod.demand().obstacles().isEmpty()) {
        notes.add("left out. " + String.join(" ", pod.demand().obstacles()));
      } else if (placement != null
          && listing.pinned.contains(pod.key())
          && request.claims().isEmpty()) {
        listing.nodes.computeIfPresent(
            placement.node(),
            (name, node) ->
                node.toBuilder()
                    .resources(node.resources().shortfall(request.resources()))
                    .build());
      } else {
        pod.demand()
            .obstacles()
            .forEach(obstacle -> notes.add("replayed all the same. " + obstacle));
        if (!pod.demand().volumeClaims().isEmpty()) {
          notes.add("replayed as if every node could reach the volumes.");
        }
        Needs own = needs.apply(pod);
        if (own.looksPastItsNode()) {
          notes.add("replayed without its affinity, spread and anti-affinity beyond the node.");
        }
        if (!pod.demand().deviceClaims().isEmpty()) {
          notes.add("replayed without its resourceClaims.");
        }
        if (own.gang().size() == 0 && !nameOf(pod, own).equals(pod.key().toString())) {
          notes.add(
              "replayed with the pods of its group that are listed, since their number is not.");
        }
        jobs.computeIfAbsent(nameOf(pod, own), name -> new ArrayList<>()).add(pod);
      }
      notes.forEach(
          note -> doubts.computeIfAbsent(note, unused -> new ArrayList<>()).add(pod.key()));
    }
    doubts.forEach(
        (note, pods) ->
            warnings.accept(
                pods.get(0)
                    + (pods.size() > 1 ? " and " + (pods.size() - 1) + " more: " : ": ")
                    + note));
    return List.copyOf(jobs.values());
  }

  /** Only its Job says whether a Job's pods are a gang, so they are taken to be none. */
  private static String nameOf(PodView pod, Needs needs) {
    return (needs.gang().name().startsWith("Job/") ? Gang.NONE : needs.gang()).nameFor(pod.key());
  }

  private static Workload workload(
      List<PodView> pods, List<Needs> needs, Listing listing, Neighbors neighbors) {
    List<NodeRules> rules = new ArrayList<>();
    for (PodView pod : pods) {
      Placement placement = pod.placement();
      NodeRules own = pod.demand().rules();
      rules.add(
          placement != null && listing.pinned.contains(pod.key())
              ? own.onlyOn(placement.node())
              : own);
    }
    String id = nameOf(pods.get(0), needs.get(0));
    NodeRules common = Neighbors.commonRules(rules);
    neighbors.put(
        id, needs.stream().map(Needs::presence).toList(), common == null ? rules : List.of());
    return Needs.workload(id, needs, common)
        .replicas(needs.stream().map(Needs::request).toList())
        .label(Neighbors.ORIGINAL, id)
        .build();
  }
}
