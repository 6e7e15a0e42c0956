package io.gpusched.kubernetes.engine;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.model.Budget;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.kubernetes.needs.Resolver;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.ObjectStore;
import io.gpusched.kubernetes.writes.Bind;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The pods that the watches show, by job and by node, and the jobs that changes have touched. */
final class Roster {
  /** The other objects. A member whose needs were read from one is read again when that changes. */
  final ObjectStore<Member> objects;

  final Duration gangTimeout;
  private final Ledger ledger;
  private final Resolver resolver;
  private final ClusterFit fit;

  private final Map<String, Member> pods = new HashMap<>();
  private final Map<String, Job> jobs = new HashMap<>();

  /** The job of a pod until its needs have been read. */
  private final Job unsorted = new Job("");

  private final SetMultimap<String, Member> byNode = LinkedHashMultimap.create();
  private final Set<Member> stale = new LinkedHashSet<>();
  private final Set<Job> touched = new LinkedHashSet<>();
  private final NavigableMap<Instant, Set<Job>> touchedLater = new TreeMap<>();

  Roster(
      Ledger ledger,
      Resolver resolver,
      ClusterFit fit,
      Consumer<Kind> watch,
      Duration gangTimeout) {
    this.ledger = ledger;
    this.resolver = resolver;
    this.fit = fit;
    this.gangTimeout = gangTimeout;
    objects = new ObjectStore<>(watch, stale::add);
  }

  @Nullable Member pod(String uid) {
    return pods.get(uid);
  }

  Collection<Member> pods() {
    return pods.values();
  }

  Set<Member> on(String node) {
    return byNode.get(node);
  }

  void updatePod(PodView view) {
    Member member = pods.get(view.key().uid());
    if (member != null) {
      Placement before = member.placement();
      boolean countsAlike = Budget.countsAlike(member.view.state(), view.state());
      member.view = view;
      if (member.booking != null && !countsAlike) {
        ledger.readinessChanged(member.booking);
      }
      refresh(member, before);
    } else if (view.ours() || (view.placement() != null && !view.state().finished())) {
      Member added = new Member(view, Needs.UNREAD, unsorted, null);
      pods.put(added.uid(), added);
      refresh(added, null);
    }
  }

  void removePod(String uid) {
    Member member = pods.get(uid);
    if (member != null) {
      Placement before = member.placement();
      member.gone = true;
      refresh(member, before);
    }
  }

  /** Reads a pod's needs again, and brings all that follows from them and its place into line. */
  private void refresh(Member pod, @Nullable Placement before) {
    Needs old = pod.needs;
    Placement place = pod.view.placement() != null ? pod.view.placement() : pod.assumed;
    Needs read = resolver.of(pod.view, place == null ? "" : place.node(), objects.readBy(pod));
    boolean allocated = read.devices().claims().stream().allMatch(DeviceClaim::isAllocated);
    boolean hadDevices = !pod.grants.isEmpty() || old.devices().outlivesPod();
    // Either watch may be ahead of the other. So until a pod ends, it keeps the needs that it was
    // placed by while it shows as unbound, or while its claims show none of its devices.
    if (place == null
        || pod.hasEnded()
        || (pod.view.placement() != null && (allocated || !hadDevices))) {
      pod.needs = read;
      pod.grants = Map.of();
    }
    String name = pod.needs.gang().nameFor(pod.view.key());
    if (!name.equals(pod.job.name)) {
      rebook(pod);
      pod.job.members.remove(pod);
      pod.job = jobs.computeIfAbsent(name, Job::new);
      pod.job.members.add(pod);
    } else if (pod.booking != null
        && (!old.standing().equals(pod.needs.standing())
            || !old.user().equals(pod.needs.user())
            || !ledger.isBookedAsItIs(pod))) {
      rebook(pod);
    } else if (pod.booking != null && !old.presence().equals(pod.needs.presence())) {
      ledger.describe(pod.booking);
    }
    Placement after = pod.placement();
    if (after != null && !after.equals(before)) {
      cancelBindsOn(after.node());
    }
    if (before != null && after == null && pod.job.runs()) {
      keepRoomOf(pod, before, old, Instant.now());
    } else if (old.equals(Needs.UNREAD) && after == null && place != null) {
      keepRoomOf(
          pod, place, pod.needs, pod.view.state().ended()); // It failed before we began to watch.
    }
    moved(pod, before);
    if (after == null && pod.hasEnded() && (pod.gone || !pod.view.ours())) {
      pods.remove(pod.uid());
      pod.job.members.remove(pod);
      objects.forget(pod);
    }
  }

  /**
   * Under a backlog, the room of a gang's failed pod would be gone before its controller replaced
   * it.
   */
  private void keepRoomOf(Member pod, Placement place, Needs needs, Instant since) {
    Instant expiry = since.plus(gangTimeout);
    if (!needs.gang().name().isEmpty()
        && !pod.view.state().succeeded()
        && !pod.marks().owner().uid().isEmpty()
        && expiry.isAfter(Instant.now())) {
      Member placeholder =
          new Member(
              pod.view,
              needs.ofPlaceholder(needs.rules()),
              pod.job,
              new Member.Placeholder(null, expiry));
      pod.job.members.add(placeholder);
      assume(placeholder, place);
      touchAt(pod.job, expiry);
    }
  }

  /** Removes a placeholder. */
  void drop(Member placeholder) {
    Placement before = placeholder.placement();
    placeholder.gone = true;
    placeholder.job.members.remove(placeholder);
    ledger.vacate(placeholder);
    index(placeholder, before);
  }

  /** Records where we are binding a member or, given null, that we did not after all. */
  void assume(Member member, @Nullable Placement placement) {
    Placement before = member.placement();
    member.assumed = placement;
    if (placement != null) {
      index(member, before);
    } else if (member.isPod()) {
      member.grants = Map.of();
      refresh(member, member.view.placement() == null ? null : before);
      moved(member, before);
    } else {
      moved(member, before);
    }
  }

  private void moved(Member member, @Nullable Placement before) {
    if (!Objects.equals(before, member.placement())) {
      ledger.vacate(member);
    }
    index(member, before);
    touch(member.job);
  }

  private void index(Member member, @Nullable Placement before) {
    Placement after = member.placement();
    if (before != null) {
      byNode.remove(before.node(), member);
    }
    if (after != null) {
      byNode.put(after.node(), member);
    }
    if (member.isPod() && (before != null || after != null)) {
      fit.placed(member);
    }
  }

  /** Has a member's room booked anew, from what is known of it now. */
  void rebook(Member member) {
    ledger.vacate(member);
    touch(member.job);
  }

  /** A decision that was made before the node changed may no longer be right. */
  void cancelBindsOn(String node) {
    on(node).stream()
        .flatMap(member -> Stream.ofNullable(member.bind))
        .toList()
        .forEach(Bind::cancel);
  }

  void touch(Job job) {
    touched.add(job);
  }

  void touchAt(Job job, Instant time) {
    touchedLater.computeIfAbsent(time, absent -> new LinkedHashSet<>()).add(job);
  }

  /** Has the pods on a node counted afresh, against the devices that are there now. */
  void recountOn(String node) {
    on(node).forEach(this::rebook);
    on(node).stream().filter(Member::isPod).forEach(stale::add);
  }

  /** Has the needs of every pod read again. */
  void refreshAll() {
    stale.addAll(pods.values());
  }

  void touchAll() {
    touched.addAll(jobs.values());
  }

  boolean isTouched() {
    return !touched.isEmpty() || !stale.isEmpty();
  }

  /** Reads again the needs of the pods whose objects have changed. */
  void refreshStale() {
    List<Member> those = List.copyOf(stale);
    stale.clear();
    those.stream()
        .filter(pod -> pod.equals(pods.get(pod.uid())))
        .forEach(pod -> refresh(pod, pod.placement()));
  }

  /** Returns the jobs that were touched since the last call, and forgets those left empty. */
  List<Job> takeTouched(Instant now) {
    refreshStale();
    Map<Instant, Set<Job>> due = touchedLater.headMap(now, true);
    due.values().forEach(touched::addAll);
    due.clear();
    List<Job> taken = List.copyOf(touched);
    touched.clear();
    taken.stream()
        .filter(job -> !job.has(Member::isPod))
        .forEach(job -> jobs.remove(job.name, job));
    return taken;
  }
}
