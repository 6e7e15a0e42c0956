package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.affinity.PodCounts;
import io.gpusched.kubernetes.affinity.Surroundings;
import io.gpusched.kubernetes.model.AffinityTerm;
import io.gpusched.kubernetes.model.Neighbors;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodRules;
import io.gpusched.kubernetes.model.Presence;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.placement.FitTest;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The scheduler's fit test: all the rules of Kubernetes that depend on other pods. */
final class ClusterFit implements FitTest {
  /** With more changes than this at once, all that might care are tried again without a look. */
  private static final int MOST_CHANGES = 64;

  private final Claims claims;
  private final Neighbors neighbors = new Neighbors();
  private final PodCounts counts = new PodCounts();
  private final Map<String, Booking> bookings = new HashMap<>();

  /** The workloads that may yet be placed, with all that their fit depends on. */
  private final Map<Booking, List<Object>> open = new LinkedHashMap<>();

  /** The workloads that may yet be placed, and have rules that reach past a node. */
  private final Set<Booking> farSighted = new LinkedHashSet<>();

  private final List<Presence> changes = new ArrayList<>();
  private boolean nodesChanged;

  ClusterFit(Claims claims) {
    this.claims = claims;
  }

  @Nullable Booking bookingOf(String workloadId) {
    return bookings.get(workloadId);
  }

  /**
   * Records a workload's members as they are now, and returns whether that changed what was known.
   */
  boolean put(Booking booking) {
    String id = booking.workload.id();
    List<Needs> pods = booking.replicas.stream().map(member -> member.needs).toList();
    boolean isOpen = !booking.wanted.isEmpty();
    bookings.put(id, booking);
    boolean changed =
        neighbors.put(
            id,
            pods.stream().map(Needs::presence).toList(),
            isOpen && booking.workload.constraints().nodeFilter().isEmpty()
                ? pods.stream().map(Needs::rules).toList()
                : List.of());
    if (!isOpen) {
      close(booking);
      return changed;
    }

    if (pods.stream().anyMatch(Needs::looksPastItsNode)) {
      farSighted.add(booking);
    }
    List<Object> key =
        pods.stream()
            .<Object>map(pod -> List.of(pod.podRules(), pod.volumes(), pod.devices().claims()))
            .toList();
    List<Object> old = open.put(booking, key);
    return changed || (old != null && !old.equals(key));
  }

  /** Records that nothing of a workload is left to place. */
  void close(Booking booking) {
    open.remove(booking);
    farSighted.remove(booking);
  }

  void remove(Booking booking) {
    close(booking);
    bookings.remove(booking.workload.id());
    neighbors.remove(booking.workload.id());
  }

  /** Takes note of where a pod now is, if anywhere. */
  void placed(Member pod) {
    Placement place = pod.hasEnded() ? null : pod.placement();
    changes.addAll(
        counts.putPod(
            pod.uid(),
            place == null
                ? null
                : new PodCounts.Placed(
                    pod.needs.presence(), place.node(), pod.view.state().terminating())));
  }

  void relabelled(String name, @Nullable Node node) {
    counts.putNode(name, node);
    nodesChanged = true;
    changes.addAll(counts.avoidersOn(name));
  }

  /** Returns the workloads for which the changes since the last call may have opened a node. */
  Set<Booking> takeAffected() {
    Set<Booking> affected = new LinkedHashSet<>();
    boolean all = nodesChanged || changes.size() > MOST_CHANGES;
    if (all || !changes.isEmpty()) {
      farSighted.stream()
          .filter(
              booking ->
                  all || booking.wanted.stream().anyMatch(member -> dependsOnAChange(member.needs)))
          .forEach(affected::add);
    }
    List<AffinityTerm> lifted =
        changes.stream()
            .flatMap(pod -> pod.avoids().stream())
            .filter(AffinityTerm::isWide)
            .distinct()
            .toList();
    boolean claimsFreed = claims.takeFreed();
    if (claimsFreed || !lifted.isEmpty()) {
      open.keySet().stream()
          .filter(
              booking ->
                  booking.wanted.stream()
                      .map(member -> member.needs)
                      .anyMatch(
                          pod ->
                              (claimsFreed && Claims.hasOpen(pod))
                                  || lifted.stream()
                                      .anyMatch(term -> term.pods().picks(pod.presence()))))
          .forEach(affected::add);
    }
    changes.clear();
    nodesChanged = false;
    return affected;
  }

  private boolean dependsOnAChange(Needs pod) {
    return Stream.concat(
            pod.podRules().dependsOn(), pod.presence().avoids().stream().map(AffinityTerm::pods))
        .anyMatch(selector -> changes.stream().anyMatch(selector::picks));
  }

  @Override
  public boolean fits(Context context) {
    Booking booking = requireNonNull(bookings.get(context.workload().id()));
    Needs pod = booking.replicas.get(context.replica()).needs;
    return neighbors.fits(context)
        && ((farSighted.isEmpty() && !counts.hasAvoiders())
            || surroundings(context, !farSighted.isEmpty())
                .admit(
                    pod.presence(),
                    pod.podRules(),
                    Lists.transform(booking.replicas, member -> member.needs.presence())))
        && (!Claims.hasOpen(pod)
            || claims.fit(
                pod, context.node(), seats(context.neighbors()), seats(context.unannounced())));
  }

  @Override
  public double penalty(Context context) {
    Needs pod = memberOf(context.workload(), context.replica()).needs;
    return surroundings(context, !pod.podRules().equals(PodRules.NONE))
        .penalty(pod.presence(), pod.podRules(), pod.rules());
  }

  @Override
  public Object equivalenceKey(Workload workload) {
    return List.of(
        neighbors.equivalenceKey(workload),
        open.getOrDefault(bookings.get(workload.id()), List.of()));
  }

  private Surroundings surroundings(Context context, boolean withRecent) {
    List<Surroundings.Other> recent = new ArrayList<>();
    for (Neighbor other : withRecent ? context.unannounced() : List.<Neighbor>of()) {
      Needs pod = memberOf(other.workload(), other.replica()).needs;
      recent.add(
          new Surroundings.Other(
              pod.presence(),
              pod.podRules(),
              other.node(),
              other.workload().id().equals(context.workload().id())));
    }
    return new Surroundings(counts, recent, context.node());
  }

  private List<Claims.Seat> seats(List<Neighbor> others) {
    return others.stream()
        .map(other -> new Claims.Seat(memberOf(other.workload(), other.replica()), other.node()))
        .toList();
  }

  private Member memberOf(Workload workload, int replica) {
    return requireNonNull(bookings.get(workload.id())).replicas.get(replica);
  }
}
