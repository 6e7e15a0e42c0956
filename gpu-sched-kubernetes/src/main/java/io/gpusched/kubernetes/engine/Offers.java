package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the scheduler what a job holds and wants. A gang that does not run is one workload. One
 * that runs is one allocation, of which the pods that wait are missing replicas or surplus.
 */
final class Offers {
  private static final Logger LOG = LoggerFactory.getLogger(Offers.class);
  private final Ledger ledger;
  private final Roster roster;
  private final Placeholders placeholders;

  Offers(Ledger ledger, Roster roster) {
    this.ledger = ledger;
    this.roster = roster;
    placeholders = new Placeholders(roster);
  }

  /**
   * Books what a job holds, and withdraws what it no longer wants.
   *
   * @param mayStart whether anything may be asked for
   * @return a workload that is to be submitted, if there is one
   */
  Offer review(Job job, boolean mayStart, Instant now) {
    job.doomed =
        job.members.stream()
            .filter(Member::isPod)
            .flatMap(member -> member.view.state().stopping().stream())
            .collect(Collectors.toSet());
    job.count(roster.objects.peek());
    int minimum = job.minimum;
    if (!job.isLaunching()) {
      placeholders.update(job, now);
    }
    List<Member> live = job.select(Member::isLive);
    List<Member> ready = mayStart && !job.isLaunching() ? ready(job, now) : List.of();
    int lacking =
        Math.max(
            minimum - live.size(),
            job.gang().elastic() ? (int) ready.stream().filter(pod -> pod.isEssential).count() : 0);
    if (ready.size() < lacking) {
      block(
          ready,
          "%s needs %d pods, and only %d can be scheduled."
              .formatted(job.name, minimum, live.size() + ready.size()));
      ready = List.of();
    } else if (live.isEmpty() && !job.absent.isEmpty()) {
      block(
          ready,
          "%s lacks pods of its minimum: %s."
              .formatted(job.name, String.join(", ", new TreeSet<>(job.absent))));
      ready = List.of();
    }
    Offer offer = divide(job, live, ready, lacking);
    Offer alone = live.isEmpty() ? offer : lacking > 0 ? Offer.NONE : nextBeyond(ready, offer);
    ledger.withdrawUnless(job, alone);
    book(job, live, live.isEmpty() ? List.of() : offer.all(), now);
    return job.waiting != null ? Offer.NONE : alone;
  }

  /** Members beyond the size that are no surplus follow one at a time, each in its own turn. */
  private static Offer nextBeyond(List<Member> ready, Offer offer) {
    Set<Member> surplus = Set.copyOf(offer.surplus());
    List<Member> next = ready.stream().filter(pod -> !surplus.contains(pod)).limit(1).toList();
    block(next, "");
    return Offer.of(next);
  }

  /** Withdraws a job that could not be reviewed, so that it stops no other. */
  void giveUp(Job job, RuntimeException fault) {
    ledger.withdrawUnless(job, Offer.NONE);
    block(job.select(Member::isPending), "Its gang cannot be read: " + fault);
  }

  /** Submits what {@link #review} returned. */
  void submit(Job job, Offer offer) {
    try {
      ledger.submit(job, offer);
    } catch (IllegalArgumentException e) {
      refuse(offer.all(), e);
    }
  }

  /**
   * Returns the pending members that nothing keeps from being offered, and tells the others what
   * does.
   */
  private List<Member> ready(Job job, Instant now) {
    List<Member> ready = new ArrayList<>();
    for (Member pod : job.select(Member::isPending)) {
      pod.obstacle = String.join(" ", pod.needs.obstacles());
      if (pod.obstacle.isEmpty()
          && pod.needs.devices().claims().stream()
              .anyMatch(claim -> claim.consumers().contains(pod.uid()))) {
        pod.obstacle = "Its devices are being given back, after a binding that did not take place.";
      }
      if (pod.obstacle.isEmpty()) {
        ready.add(pod);
      }
    }
    String obstacle =
        ready.isEmpty()
            ? ""
            : obstacleOf(
                job,
                Stream.concat(ready.stream(), job.select(Member::isLive).stream())
                    .filter(Member::isPod)
                    .map(pod -> pod.needs)
                    .toList());
    if (obstacle.isEmpty() && job.waiting == null && now.isBefore(job.notBefore)) {
      obstacle =
          ready.stream()
              .map(pod -> pod.failure)
              .filter(cause -> !cause.isEmpty())
              .findFirst()
              .orElse("It is tried again soon, after a binding that failed.");
    }
    block(ready, obstacle);
    if (job.gang().elastic()) {
      ready.sort(Comparator.comparing(pod -> !pod.isEssential));
    }
    return obstacle.isEmpty() ? ready : List.of();
  }

  private static String obstacleOf(Job job, List<Needs> pods) {
    Set<Integer> sizes =
        pods.stream()
            .map(pod -> pod.gang().size())
            .filter(size -> size > 0)
            .collect(Collectors.toSet());
    if (sizes.size() > 1
        || pods.stream().map(pod -> pod.standing().queue()).distinct().count() > 1) {
      return "The members of " + job.name + " differ in their queue or gang size.";
    }
    if (pods.stream()
            .map(Needs::layout)
            .filter(layout -> !layout.equals(Constraints.none()))
            .distinct()
            .count()
        > 1) {
      return "The members of " + job.name + " differ in the topology that they ask for.";
    }
    return sizes.isEmpty() ? "No member of " + job.name + " gives its size." : "";
  }

  /** Returns those that make up the minimum, and any surplus. */
  private static Offer divide(Job job, List<Member> live, List<Member> ready, int lacking) {
    if (ready.isEmpty()) {
      return Offer.NONE;
    }
    Gang gang = job.gang();
    int together =
        gang.elastic() || !live.isEmpty()
            ? lacking
            : Math.max(lacking, Math.min(ready.size(), gang.size()));
    List<Member> needed = ready.subList(0, together);
    List<Member> rest = ready.subList(together, ready.size());
    // The library's surplus is more of a kind of replica that the minimum has.
    Set<Request> kinds =
        gang.elastic()
            ? Stream.concat(live.stream(), needed.stream())
                .map(pod -> pod.needs.request())
                .collect(Collectors.toSet())
            : Set.of();
    List<Member> surplus =
        rest.stream().filter(pod -> kinds.contains(pod.needs.request())).toList();
    block(rest, "It waits for older members of " + job.name + ".");
    block(
        surplus,
        "It is beyond the minimum of " + job.name + ", and starts in room that nobody waits for.");
    return new Offer(List.copyOf(needed), surplus);
  }

  /** A gang's running members are kept in one allocation, so that they are preempted together. */
  private void book(Job job, List<Member> live, List<Member> joining, Instant now) {
    Booking present = live.isEmpty() ? null : live.get(0).booking;
    // A new allocation would end the reservation that waits for the surplus of the old one.
    boolean inFlux =
        job.isLaunching() || job.has(member -> member.shrinking && member.booking != null);
    if (!live.isEmpty() && !inFlux && !(present != null && present.isFor(live, joining))) {
      job.select(pod -> pod.booking != null && !pod.booking.stopping).forEach(ledger::vacate);
    } else if (present != null) {
      ledger.describe(present);
    }
    List<Member> unbooked = live.stream().filter(pod -> pod.booking == null).toList();
    if (unbooked.size() == live.size()) {
      restoreWhole(job, live, joining, now);
    } else {
      restore(job, Offer.of(unbooked), now);
    }
    List<Member> leaving = job.select(pod -> pod.placement() != null && pod.isLeaving());
    restore(job, Offer.of(leaving.stream().filter(pod -> pod.booking == null).toList()), now);
    leaving.stream()
        .flatMap(pod -> Stream.ofNullable(pod.booking))
        .distinct()
        .filter(
            booking -> !booking.stopping && booking.holders().stream().allMatch(Member::isLeaving))
        .forEach(ledger::markStopping);
  }

  /** Pods that cannot be queued must not keep those that run from being counted. */
  private void restoreWhole(Job job, List<Member> live, List<Member> joining, Instant now) {
    Function<List<Member>, Offer> offer =
        pods -> Offer.of(pods, job.gang().elastic() ? job.minimum : pods.size());
    if (!joining.isEmpty()) {
      try {
        ledger.restore(
            job, offer.apply(Stream.concat(live.stream(), joining.stream()).toList()), now);
        return;
      } catch (IllegalArgumentException e) {
        refuse(joining, e);
      }
    }
    restore(job, offer.apply(live), now);
  }

  private void restore(Job job, Offer placed, Instant now) {
    try {
      if (!placed.needed().isEmpty()) {
        ledger.restore(job, placed, now);
      }
    } catch (IllegalArgumentException e) {
      LOG.warn("Not counting {}, which no kubelet would admit: {}", job.name, e.getMessage());
    }
  }

  private static void refuse(List<Member> pods, IllegalArgumentException cause) {
    block(pods, "It cannot be queued: " + cause.getMessage() + ".");
  }

  private static void block(List<Member> pods, String obstacle) {
    pods.forEach(pod -> pod.obstacle = obstacle);
  }
}
