package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.gangs.Gangs;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.writes.Bind;
import io.gpusched.kubernetes.writes.Preparation;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the decisions to start work, and undoes those that fail. */
final class Launches {
  private static final Logger LOG = LoggerFactory.getLogger(Launches.class);

  private final Ledger ledger;
  private final Roster roster;
  private final Claims claims;
  private final Outside outside;

  /**
   * Members that are being placed together.
   *
   * @param isFirst whether they are the first of their workload
   */
  private record Launch(
      Booking booking, List<Member> members, Map<Member, Bind> binds, boolean isFirst) {}

  Launches(Ledger ledger, Roster roster, Claims claims, Outside outside) {
    this.ledger = ledger;
    this.roster = roster;
    this.claims = claims;
    this.outside = outside;
  }

  void launch(Allocation allocation, List<Assignment> assignments) {
    boolean isFirst = ledger.of(allocation.workload()).allocation == null;
    Booking booking = ledger.started(allocation, assignments);
    Launch launch = new Launch(booking, new ArrayList<>(), new LinkedHashMap<>(), isFirst);
    Map<String, String> annotations = Gangs.annotationsOf(booking.job.gang());
    String refusal = "";
    for (Assignment assignment : assignments) {
      Member member = booking.replicas.get(assignment.replica());
      if (!member.isPending()) {
        roster.rebook(member); // It has left while others of its gang were being bound.
        continue;
      }
      Node node = ledger.scheduler.node(assignment.node()).orElseThrow();
      Placement placement =
          member.isPod()
              ? Placement.of(member.view.demand().resources(), assignment, node)
              : new Placement(node.name(), "");
      if (member.isPod()) {
        Preparation preparation = claims.grant(member, node, assignment.gpuIds());
        refusal =
            preparation == null
                ? "The volumes or devices of " + member.view.key() + " were taken meanwhile."
                : refusal;
        member.bind =
            new Bind(
                member.view,
                placement,
                requireNonNullElse(preparation, Preparation.NONE),
                annotations);
        launch.binds.put(member, member.bind);
      }
      member.started = isFirst ? allocation.startedAt() : Instant.now();
      launch.members.add(member);
      roster.assume(member, placement);
    }
    roster.touch(booking.job);
    outside
        .binder()
        .bind(
            List.copyOf(launch.binds.values()),
            refusal,
            () -> outside.inbox().execute(() -> landed(launch)));
  }

  /**
   * Gives back the devices that are reserved for pods which wait, as after a failed binding or a
   * crash.
   */
  void tidy(Job job) {
    for (Member pod :
        job.select(member -> member.isPod() && member.isPending() && member.bind == null)) {
      pod.needs.devices().claims().stream()
          .filter(claim -> claim.consumers().contains(pod.uid()))
          .forEach(claim -> outside.binder().unreserve(claim, pod.uid()));
    }
  }

  private void landed(Launch launch) {
    Booking booking = launch.booking;
    Multiset<Bind.Result> results =
        launch.binds.values().stream()
            .map(bind -> bind.outcome().result())
            .collect(Collectors.toCollection(HashMultiset::create));
    boolean allFailed = !results.isEmpty() && results.count(Bind.Result.FAILED) == results.size();
    boolean untouched =
        launch.members.stream()
            .allMatch(
                member ->
                    booking.holds(member) && (!member.isPod() || member.view.placement() == null));
    if (launch.isFirst
        && allFailed
        && untouched
        && booking.holders().size() == launch.members.size()
        && !booking.stopping
        && booking.job.waiting == null) {
      ledger.launchFailed(booking);
    }
    launch.binds.forEach(this::landed);
    int bound = results.count(Bind.Result.BOUND);
    // Placeholders keep no room beside pods that did not start. Placed alone, they need no binding.
    if (bound == 0 && !results.isEmpty()) {
      launch.members.stream()
          .filter(member -> !member.isPod())
          .forEach(placeholder -> roster.assume(placeholder, null));
    }
    launch.binds.values().stream()
        .map(bind -> bind.outcome().cause())
        .filter(cause -> !cause.isEmpty())
        .findFirst()
        .ifPresent(cause -> LOG.warn("{}", cause));
    Job job = booking.job;
    job.interrupted |= bound > 0 && bound < results.size();
    job.launched(results.contains(Bind.Result.FAILED), Instant.now());
    roster.touch(job);
    if (results.contains(Bind.Result.FAILED)) {
      roster.touchAt(job, job.notBefore);
    }
  }

  private void landed(Member pod, Bind bind) {
    Bind.Outcome outcome = bind.outcome();
    pod.bind = null;
    roster.touch(pod.job); // It may have joined another gang since the launch.
    pod.failure = outcome.cause();
    outside.metrics().bindingEnded(outcome.result());
    claims.settle(bind.preparation(), outcome.result() == Bind.Result.BOUND);
    if (outcome.result() == Bind.Result.BOUND) {
      outside.events().scheduled(pod.view.key(), requireNonNull(pod.assumed).node());
    } else {
      roster.assume(pod, null);
    }
  }
}
