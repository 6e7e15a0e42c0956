package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.Demand;
import io.gpusched.kubernetes.model.NodeRules;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.model.Presence;
import io.gpusched.kubernetes.model.Volumes;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The nodes and pods that the watches show, and the jobs that their changes have touched. */
final class Roster {
  private static final Logger LOG = LoggerFactory.getLogger(Roster.class);

  /** The jobs that have a pending member. */
  final Set<Job> pending = new LinkedHashSet<>();

  private final Ledger ledger;
  private final Volumes volumes = new Volumes();
  private final Map<String, Member> members = new HashMap<>();
  private final Map<String, Job> jobs = new HashMap<>();
  private final Map<String, Set<Member>> byNode = new HashMap<>();

  /** The placed pods whose anti-affinity reaches past their node. Only others place such pods. */
  private final Set<Member> farReaching = new LinkedHashSet<>();

  private final Set<Job> touched = new LinkedHashSet<>();
  private boolean allPendingTouched;

  Roster(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Adds, replaces or, given null, removes a node. */
  void updateNode(String name, @Nullable Node node) {
    Optional<Node> old = ledger.scheduler.node(name);
    if (old.equals(Optional.ofNullable(node))) {
      return;
    }
    if (node == null || !put(node)) {
      ledger.scheduler.removeNode(name);
    }
    cancelBindsOn(name);
    allPendingTouched |= !farReaching.isEmpty();
    // Devices that we only counted must be counted afresh against the ones that are there now.
    if (node != null && !old.map(Roster::gpuIds).equals(Optional.of(gpuIds(node)))) {
      byNode.getOrDefault(name, Set.of()).forEach(this::rebook);
    }
  }

  private boolean put(Node node) {
    try {
      ledger.scheduler.putNode(node);
      return true;
    } catch (IllegalArgumentException e) {
      LOG.warn("Not using the node {}: {}", node.name(), e.getMessage());
      return false;
    }
  }

  private static List<String> gpuIds(Node node) {
    return node.gpus().stream().map(Gpu::id).toList();
  }

  void updateVolumes(Consumer<Volumes> change) {
    change.accept(volumes);
    touchPending();
  }

  void updatePod(PodView view) {
    boolean matters =
        view.state().finished()
            ? !view.demand().gang().isEmpty()
            : view.ours() || view.placement() != null;
    if (!matters) {
      removePod(view.key().uid());
      return;
    }
    Member member = members.get(view.key().uid());
    Placement before = member == null ? null : member.placement();
    if (member == null) {
      member = new Member(view, job(view));
      members.put(view.key().uid(), member);
    } else {
      refresh(member, view);
    }
    member.job.members.add(member);
    Placement after = member.placement();
    if (after != null && !after.equals(before)) {
      cancelBindsOn(after.node());
    }
    moved(member, before);
  }

  private void refresh(Member member, PodView view) {
    Demand old = member.view.demand();
    Demand now = view.demand();
    boolean countsAlike = Budget.countsAlike(member.view.state(), view.state());
    member.view = view;
    if (!view.job().equals(member.job.name)) {
      rebook(member);
      member.job.members.remove(member);
      member.job = job(view);
    } else if (!old.resources().equals(now.resources()) || !old.standing().equals(now.standing())) {
      rebook(member);
    }
    if (member.booking != null && !old.presence().equals(now.presence())) {
      ledger.relabelled(member.booking);
    }
    if (member.booking != null && !countsAlike) {
      ledger.readinessChanged(member.booking);
    }
  }

  void removePod(String uid) {
    Member member = members.remove(uid);
    if (member != null) {
      Placement before = member.placement();
      member.gone = true;
      member.job.members.remove(member);
      moved(member, before);
    }
  }

  /** Records where we are binding a pod or, given null, that we did not after all. */
  void assume(Member member, @Nullable Placement placement) {
    Placement before = member.placement();
    member.assumed = placement;
    if (placement == null) {
      moved(member, before);
    } else {
      index(member, before);
    }
  }

  private void moved(Member member, @Nullable Placement before) {
    if (!Objects.equals(before, member.placement())) {
      ledger.vacate(member);
    }
    index(member, before);
  }

  private void index(Member member, @Nullable Placement before) {
    Placement after = member.placement();
    if (before != null) {
      byNode.computeIfPresent(
          before.node(), (node, pods) -> pods.remove(member) && pods.isEmpty() ? null : pods);
    }
    if (after != null) {
      byNode.computeIfAbsent(after.node(), node -> new LinkedHashSet<>()).add(member);
    }
    boolean reaches =
        after != null
            && member.view.demand().presence().avoids().stream()
                .anyMatch(Presence.Avoidance::isWide);
    allPendingTouched |= reaches ? farReaching.add(member) : farReaching.remove(member);
    touch(member.job);
  }

  /** Has a pod's room booked anew, from what is known of it now. */
  void rebook(Member member) {
    ledger.vacate(member);
    touch(member.job);
  }

  /** A decision that was made before the node changed may no longer be right. */
  private void cancelBindsOn(String node) {
    for (Member member : byNode.getOrDefault(node, Set.of())) {
      if (member.bind != null) {
        member.bind.cancel();
      }
    }
  }

  private Job job(PodView view) {
    return jobs.computeIfAbsent(view.job(), Job::new);
  }

  /** Returns a pod's rules, with those that its volumes and far-off pods impose. */
  NodeRules rules(Demand pod, Consumer<String> obstacles) {
    NodeRules rules = volumes.narrow(pod, obstacles);
    Map<String, Set<String>> avoided = new TreeMap<>();
    for (Member other : farReaching) {
      Map<String, String> labels =
          ledger
              .scheduler
              .node(requireNonNull(other.placement()).node())
              .map(Node::labels)
              .orElse(Map.of());
      for (Presence.Avoidance avoid : other.view.demand().presence().avoids()) {
        String domain = labels.get(avoid.topologyKey());
        if (avoid.isWide() && domain != null && avoid.pods().picks(pod.presence())) {
          avoided.computeIfAbsent(avoid.topologyKey(), key -> new TreeSet<>()).add(domain);
        }
      }
    }
    for (Map.Entry<String, Set<String>> label : avoided.entrySet()) {
      rules = rules.outside(label.getKey(), List.copyOf(label.getValue()));
    }
    return rules;
  }

  void touch(Job job) {
    touched.add(job);
  }

  /** Has every pending pod looked at again. */
  void touchPending() {
    allPendingTouched = true;
  }

  boolean isTouched() {
    return allPendingTouched || !touched.isEmpty();
  }

  /** Returns the jobs that were touched since the last call, and forgets those left empty. */
  List<Job> takeTouched() {
    if (allPendingTouched) {
      touched.addAll(pending);
    }
    List<Job> taken = List.copyOf(touched);
    touched.clear();
    allPendingTouched = false;
    for (Job job : taken) {
      if (job.members.isEmpty()) {
        jobs.remove(job.name, job);
      }
      if (job.members.stream().anyMatch(Member::isPending)) {
        pending.add(job);
      } else {
        pending.remove(job);
      }
    }
    return taken;
  }
}
