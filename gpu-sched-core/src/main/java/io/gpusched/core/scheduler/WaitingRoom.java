package io.gpusched.core.scheduler;

import io.gpusched.core.planning.Proposal;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The workloads that wait. Each is tried once, and after that only when something has changed that
 * could help it.
 *
 * <p>Waiters that ask for the same form a {@link Crowd}. If its first cannot start, the others
 * cannot either, so a change costs one try for each crowd and not one for each workload.
 */
final class WaitingRoom {
  /** All that decides whether a waiter can be served, apart from its place in line. */
  private record Likeness(
      String queue,
      int priority,
      List<Request> replicas,
      Constraints constraints,
      Optional<Duration> timeLimit,
      boolean mayPreempt,
      boolean preemptedBefore) {}

  /** Waiters that are alike, or one that is in a case of its own. */
  static final class Crowd {
    private final Object key;
    private final NavigableSet<Waiter> members = new TreeSet<>(Waiter.IN_LINE);

    /** Whether its first was tried in vain, and nothing that could help has changed since. */
    private boolean stuck;

    /** The answer to that try, which may stand even after such a change. */
    private Proposal.@Nullable Wait answer;

    private Crowd(Object key) {
      this.key = key;
    }
  }

  private final ServiceOrder order;
  private final Heads heads;
  private final boolean formsCrowds;
  private final Map<String, Waiter> byId = new HashMap<>();
  private final Map<Object, Crowd> crowds = new LinkedHashMap<>();
  private final Set<Crowd> stuckOnProtection = new LinkedHashSet<>();
  private @Nullable Instant retryAt;
  private boolean wakeAll;

  WaitingRoom(ServiceOrder order, Heads heads, boolean formsCrowds) {
    this.order = order;
    this.heads = heads;
    this.formsCrowds = formsCrowds;
  }

  @Nullable Waiter get(String workloadId) {
    return byId.get(workloadId);
  }

  /** Returns all waiters, in no fixed order. */
  Collection<Waiter> all() {
    return byId.values();
  }

  /** Returns when time alone may help a waiter, or null if it will not. */
  @Nullable Instant retryAt() {
    return retryAt;
  }

  void add(Waiter waiter) {
    waiter.live = true;
    byId.put(waiter.id(), waiter);
    order.add(waiter);
  }

  void remove(Waiter waiter) {
    waiter.live = false;
    byId.remove(waiter.id());
    leaveCrowd(waiter);
    retryAt = crowds.isEmpty() ? null : retryAt;
  }

  /** Has one waiter tried again, on its own. */
  void retry(Waiter waiter) {
    leaveCrowd(waiter);
    order.add(waiter);
  }

  /** Has every crowd tried again, before the next waiter is served. */
  void retryAll() {
    wakeAll = true;
  }

  /** Has those tried again whose victims were protected, and returns whether there are any. */
  boolean retryProtected() {
    if (stuckOnProtection.isEmpty()) {
      return false;
    }
    stuckOnProtection.forEach(this::wake);
    stuckOnProtection.clear();
    return true;
  }

  /** Takes out the next waiter that is worth a try, or returns null if there is none. */
  @Nullable Waiter next() {
    if (wakeAll) {
      wakeAll = false;
      retryAt = null;
      stuckOnProtection.clear();
      crowds.values().forEach(this::wake);
    }
    return order.poll();
  }

  /** Puts a waiter behind one like it that is stuck, if there is one, which saves trying it. */
  boolean joinStuckCrowd(Waiter waiter) {
    Crowd crowd =
        formsCrowds && !crowds.isEmpty() && waiter.crowd == null
            ? crowds.get(likeness(waiter))
            : null;
    if (crowd == null || !crowd.stuck || waiter.serial < crowd.members.first().serial) {
      return false;
    }
    join(waiter, crowd);
    return true;
  }

  /** Returns the answer that a waiter, or one like it, last had, or null if none is kept. */
  Proposal.@Nullable Wait lastAnswer(Waiter waiter) {
    return waiter.crowd == null ? null : waiter.crowd.answer;
  }

  /**
   * Sets a waiter aside after a vain try.
   *
   * @param alone whether the failure says nothing about waiters like it
   * @param until when time alone may help, or null
   */
  void park(Waiter waiter, Proposal.Wait answer, boolean alone, @Nullable Instant until) {
    Object key = alone || !formsCrowds ? waiter : likeness(waiter);
    settle(waiter, key, until, answer.findings().dependsOnUsage()).answer = answer;
  }

  /**
   * Sets a waiter aside for a reason of its own.
   *
   * @param until when time alone may help, or null
   * @param onProtection whether a start that takes a queue past its guarantee may help
   */
  void parkAlone(Waiter waiter, @Nullable Instant until, boolean onProtection) {
    settle(waiter, waiter, until, onProtection).answer = null;
  }

  private Crowd settle(Waiter waiter, Object key, @Nullable Instant until, boolean onProtection) {
    Crowd crowd = waiter.crowd;
    if (crowd == null || !crowd.key.equals(key)) {
      leaveCrowd(waiter);
      crowd = crowds.computeIfAbsent(key, Crowd::new);
      join(waiter, crowd);
    }
    crowd.stuck = true;
    if (onProtection) {
      stuckOnProtection.add(crowd);
    }
    retryAt = Times.earlier(retryAt, until);
    return crowd;
  }

  private void wake(Crowd crowd) {
    crowd.stuck = false;
    order.add(crowd.members.first());
  }

  private void join(Waiter waiter, Crowd crowd) {
    Waiter first = crowd.members.isEmpty() ? null : crowd.members.first();
    waiter.crowd = crowd;
    crowd.members.add(waiter);
    if (waiter.equals(crowd.members.first())) {
      heads.replace(first, waiter);
    }
  }

  private void leaveCrowd(Waiter waiter) {
    Crowd crowd = waiter.crowd;
    if (crowd == null) {
      return;
    }
    boolean wasFirst = waiter.equals(crowd.members.first());
    waiter.crowd = null;
    crowd.members.remove(waiter);
    if (crowd.members.isEmpty()) {
      crowds.remove(crowd.key);
      stuckOnProtection.remove(crowd);
      heads.replace(waiter, null);
    } else if (wasFirst) {
      heads.replace(waiter, crowd.members.first());
      if (!crowd.stuck) {
        order.add(crowd.members.first());
      }
    }
  }

  private static Likeness likeness(Waiter waiter) {
    Workload workload = waiter.workload();
    return new Likeness(
        workload.queue(),
        workload.priority(),
        workload.replicas(),
        workload.constraints(),
        workload.timeLimit(),
        workload.mayPreempt() && !waiter.mayNotPreempt,
        waiter.preemptedBefore);
  }
}
