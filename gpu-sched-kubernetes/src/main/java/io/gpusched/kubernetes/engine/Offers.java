package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.model.Demand;
import io.gpusched.kubernetes.model.NodeRules;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns the state of a job's pods into allocations, and into the workload that is to come next. */
final class Offers {
  private final Ledger ledger;
  private final Roster roster;

  /** Pods that are to start together, and the node rules of each. */
  record Offer(List<Member> pods, List<NodeRules> rules) {
    static final Offer NONE = new Offer(List.of(), List.of());
  }

  Offers(Ledger ledger, Roster roster) {
    this.ledger = ledger;
    this.roster = roster;
  }

  /** Books what a job holds, withdraws what it no longer wants, and returns what it wants now. */
  Offer review(Job job, Instant now) {
    job.doomed =
        job.members.stream()
            .flatMap(member -> member.view.state().stopping().stream())
            .collect(Collectors.toSet());
    Offer offer = offer(job);
    try {
      ledger.withdrawUnless(job, offer.pods, offer.rules);
    } catch (IllegalArgumentException outOfRange) {
      ledger.withdraw(job);
    }
    book(job, now);
    return offer;
  }

  /** Submits what {@link #review} returned, unless it waits already. */
  void submit(Job job, Offer offer) {
    if (job.waiting == null && !offer.pods.isEmpty()) {
      try {
        ledger.submit(job, offer.pods, offer.rules);
      } catch (IllegalArgumentException e) {
        block(offer.pods, "It cannot be queued: " + e.getMessage() + ".");
      }
    }
  }

  /** A gang's running members are kept in one allocation, so that they are preempted together. */
  private void book(Job job, Instant now) {
    List<Member> leaving = job.select(pod -> pod.placement() != null && pod.isLeaving());
    List<Member> running = job.select(Member::isLive);
    boolean apart =
        running.stream().anyMatch(pod -> pod.booking == null || !pod.booking.holds(running.get(0)));
    if (apart && !job.isLaunching()) {
      job.select(pod -> pod.booking != null && !pod.booking.stopping).forEach(ledger::vacate);
    }
    restore(job, running, false, now);
    restore(job, leaving, true, now);
    leaving.stream()
        .flatMap(pod -> Stream.ofNullable(pod.booking))
        .distinct()
        .filter(
            booking -> !booking.stopping && booking.holders().stream().allMatch(Member::isLeaving))
        .forEach(ledger::markStopping);
  }

  private void restore(Job job, List<Member> pods, boolean stopping, Instant now) {
    List<Member> unbooked = pods.stream().filter(pod -> pod.booking == null).toList();
    if (!unbooked.isEmpty()) {
      ledger.restore(job, unbooked, stopping, now);
    }
  }

  private Offer offer(Job job) {
    List<Member> pending = job.select(Member::isPending);
    if (pending.isEmpty() || job.isLaunching()) {
      return Offer.NONE;
    }
    List<Member> ready = new ArrayList<>();
    List<NodeRules> rules = new ArrayList<>();
    for (Member pod : pending) {
      List<String> obstacles = new ArrayList<>(pod.view.demand().obstacles());
      NodeRules own = roster.rules(pod.view.demand(), obstacles::add);
      pod.obstacle = String.join(" ", obstacles);
      if (obstacles.isEmpty()) {
        ready.add(pod);
        rules.add(own);
      }
    }
    List<Demand> all =
        Stream.concat(ready.stream(), job.select(Member::isLive).stream())
            .map(pod -> pod.view.demand())
            .toList();
    if (all.stream().map(pod -> pod.gangSize() + " " + pod.standing().queue()).distinct().count()
        > 1) {
      block(ready, "The members of " + job.name + " differ in their queue or gang size.");
      return Offer.NONE;
    }
    // Members beyond the gang's size follow one at a time.
    int needed = Math.max(1, job.size() - job.started());
    if (ready.size() < needed) {
      block(
          ready,
          "%s needs %d pods, and only %d can be scheduled."
              .formatted(job.name, job.size(), job.started() + ready.size()));
      return Offer.NONE;
    }
    block(ready.subList(needed, ready.size()), "It waits for older members of " + job.name + ".");
    return new Offer(List.copyOf(ready.subList(0, needed)), List.copyOf(rules.subList(0, needed)));
  }

  private static void block(List<Member> pods, String obstacle) {
    pods.forEach(pod -> pod.obstacle = obstacle);
  }
}
