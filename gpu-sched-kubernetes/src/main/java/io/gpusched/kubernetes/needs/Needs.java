package io.gpusched.kubernetes.needs;

import com.google.common.collect.Lists;
import io.gpusched.kubernetes.devices.Devices;
import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.model.AffinityTerm;
import io.gpusched.kubernetes.model.Demand;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.PodResources;
import io.gpusched.kubernetes.model.PodRules;
import io.gpusched.kubernetes.model.Presence;
import io.gpusched.kubernetes.model.Standing;
import io.gpusched.kubernetes.volumes.UnboundClaim;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a pod needs or holds, in the cluster as it is now.
 *
 * @param layout what it asks of its gang's place as a whole
 * @param later those of the pods that its tool is yet to create, by role
 * @param obstacles why it cannot be placed at all, if it cannot
 */
public record Needs(
    Gang gang,
    Standing standing,
    String user,
    Constraints layout,
    Presence presence,
    PodRules podRules,
    List<UnboundClaim> volumes,
    Devices devices,
    Map<String, Needs> later,
    List<String> obstacles) {
  /** Stands for those of a pod that has not been read yet. */
  public static final Needs UNREAD =
      new Needs(
          Gang.NONE,
          Standing.OUTSIDER,
          "",
          Constraints.none(),
          new Presence("", Map.of(), List.of(), List.of()),
          PodRules.NONE,
          List.of(),
          new Devices(List.of(), NodeRules.ANY, Holding.of(PodResources.UNKNOWN.request()), false),
          Map.of(),
          List.of());

  public Request request() {
    return devices.holding().request();
  }

  public NodeRules rules() {
    return devices.rules();
  }

  /** Returns those of a pod like this one that is yet to be created, and so has no claims. */
  public Needs ofPlaceholder(NodeRules rules) {
    return new Needs(
        gang,
        standing,
        user,
        layout,
        presence,
        podRules,
        List.of(),
        new Devices(List.of(), rules, Holding.of(request()), false),
        Map.of(),
        List.of());
  }

  /** Returns those of a pod of the same gang that is yet to be made from a template. */
  public Needs ofPlaceholder(Demand template, Request request) {
    return new Needs(
        gang,
        standing,
        user,
        layout,
        template.presence(),
        template.podRules(),
        List.of(),
        new Devices(List.of(), template.rules(), Holding.of(request), false),
        Map.of(),
        List.of());
  }

  Needs withLater(Map<String, Needs> roles, List<String> allObstacles) {
    return new Needs(
        gang, standing, user, layout, presence, podRules, volumes, devices, roles, allObstacles);
  }

  /** Returns whether other pods, on any node, bear on where it may go. */
  public boolean looksPastItsNode() {
    return podRules.dependsOn().findAny().isPresent()
        || presence.avoids().stream().anyMatch(AffinityTerm::isWide);
  }

  /**
   * Returns a builder of the workload that some pods make together, without their replicas.
   *
   * @param filter the node rules that all of them have, or null
   */
  public static Workload.Builder workload(String id, List<Needs> pods, @Nullable NodeRules filter) {
    Constraints layout =
        pods.stream()
            .map(Needs::layout)
            .filter(own -> !own.equals(Constraints.none()))
            .findFirst()
            .orElse(Constraints.none());
    Constraints.Builder constraints = layout.toBuilder();
    if (filter != null) {
      constraints.nodeFilter(filter);
    }
    if (pods.size() > 1 && layout.sameLabel().isEmpty() && layout.preferLabel().isEmpty()) {
      sharedAffinity(pods).ifPresent(constraints::sameLabel);
    }
    Workload.Builder workload =
        Standing.workload(id, Lists.transform(pods, Needs::standing))
            .constraints(constraints.build());
    return pods.get(0).user.isEmpty() ? workload : workload.user(pods.get(0).user);
  }

  /**
   * A gang that has affinity to itself must be in one domain. Told so, the scheduler tries each.
   */
  private static Optional<String> sharedAffinity(List<Needs> pods) {
    return pods.get(0).podRules.near().stream()
        .filter(
            term ->
                pods.stream()
                    .allMatch(
                        pod ->
                            pod.podRules.near().contains(term) && term.pods().picks(pod.presence)))
        .map(AffinityTerm::topologyKey)
        .findFirst();
  }
}
