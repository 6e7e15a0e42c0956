package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.gangs.Gangs;
import io.gpusched.kubernetes.model.Hami;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodState;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Tells pods why they wait. An explanation looks at every node and a write loads the API server, so
 * a job is looked at ever less often, and only what has changed is written.
 */
final class Reports {
  private static final Duration FIRST_WAIT = Duration.ofSeconds(1);
  private static final int MOST_DOUBLINGS = 6;

  /** What one round may take of the scheduler's thread. */
  private static final Duration BUDGET = Duration.ofMillis(20);

  private final Ledger ledger;
  private final Roster roster;
  private final Outside outside;
  private final NavigableMap<Instant, Set<Job>> due = new TreeMap<>();

  Reports(Ledger ledger, Roster roster, Outside outside) {
    this.ledger = ledger;
    this.roster = roster;
    this.outside = outside;
  }

  /** Brings a job's next report forward if there is news, and tidies its bound pods. */
  void inspect(Job job, Instant now) {
    Map<PodKey, String> nominations = nominations(job);
    checkFailurePolicy(job);
    // During a launch, the size at which it runs is not known yet.
    Optional<Gang> settled = job.isLaunching() ? Optional.empty() : Optional.of(job.gang());
    for (Member pod : job.select(Member::isPod)) {
      PodState state = pod.view.state();
      if (!pod.isPending()) {
        tidy(pod, settled);
      } else if (state.waitsBecause().isEmpty()
          || job.nextReport.equals(Instant.MAX)
          || !state.nominatedNode().equals(nominations.getOrDefault(pod.view.key(), ""))
          || !state.waitsBecause().startsWith(pod.obstacle)
          || !state.waitsBecause().startsWith(pod.failure)) {
        hurry(job, now);
      }
    }
  }

  void hurry(Job job, Instant now) {
    job.reports = 0;
    if (job.nextReport.isAfter(now.plus(FIRST_WAIT))) {
      reportAt(job, now.plus(FIRST_WAIT));
    }
  }

  private void reportAt(Job job, Instant time) {
    job.nextReport = time;
    due.computeIfAbsent(time, absent -> new LinkedHashSet<>()).add(job);
  }

  /** A Job counts each evicted pod as a failure, unless its policy says not to. */
  private void checkFailurePolicy(Job job) {
    Map<String, Member> byOwner = new TreeMap<>();
    for (Member pod :
        job.checked || job.gang().size() < 2 ? List.<Member>of() : job.select(Member::isLive)) {
      Marks.Owner owner = pod.marks().owner();
      if (pod.isPod() && Gangs.isJob(owner) && pod.needs.standing().preemptible()) {
        byOwner.putIfAbsent(owner.name(), pod);
      }
    }
    byOwner.forEach(
        (name, pod) -> {
          JsonNode spec =
              roster.objects.peek().get(Kind.JOB, pod.view.key().namespace(), name).path("spec");
          job.checked |= spec.isObject();
          boolean ignores =
              spec.at("/podFailurePolicy/rules")
                  .valueStream()
                  .anyMatch(
                      rule ->
                          Json.text(rule, "action").equals("Ignore")
                              && rule.path("onPodConditions")
                                  .valueStream()
                                  .anyMatch(
                                      condition ->
                                          Json.text(condition, "type")
                                              .equals(PodState.DISRUPTION_TARGET)));
          if (spec.isObject() && !ignores) {
            outside
                .events()
                .warn(
                    pod.view.key(),
                    "NoPodFailurePolicy",
                    "One preemption of "
                        + job.name
                        + " counts a failure for each pod against the backoffLimit of the Job "
                        + name
                        + ". Give the Job a podFailurePolicy that ignores the condition DisruptionTarget.");
          }
        });
  }

  /**
   * A binding leaves the nomination in place, and cannot set the label that HAMi's monitor needs.
   * The size that it records must follow the gang, since the next leader goes by it.
   */
  private void tidy(Member member, Optional<Gang> gang) {
    PodView pod = member.view;
    Placement placement = pod.placement();
    if (!pod.ours() || placement == null || pod.state().finished() || pod.state().terminating()) {
      return;
    }
    int longestLabel = 63;
    boolean unlabelled =
        !placement.devices().isEmpty()
            && placement.node().length() <= longestLabel
            && !pod.demand().presence().labels().containsKey(Hami.NODE);
    int recorded = Math.max(1, Gangs.runningSize(member.marks()));
    Optional<Gang> resized =
        gang.filter(now -> member.isLive() && now.size() > 0 && now.size() != recorded);
    if (unlabelled || resized.isPresent() || !pod.state().nominatedNode().isEmpty()) {
      outside
          .statuses()
          .settled(
              pod,
              unlabelled ? Map.of(Hami.NODE, placement.node()) : Map.of(),
              resized.map(Gangs::annotationsOf).orElse(Map.of()));
    }
  }

  /** Reports on the jobs that are due, the longest due first, as far as the budget goes. */
  void advance(Instant now) {
    long began = System.nanoTime();
    while (!due.isEmpty()
        && !due.firstKey().isAfter(now)
        && !outside.statuses().isBehind()
        && System.nanoTime() - began < BUDGET.toNanos()) {
      Map.Entry<Instant, Set<Job>> first = due.firstEntry();
      Job job = first.getValue().iterator().next();
      first.getValue().remove(job);
      due.remove(first.getKey(), Set.of());
      if (!job.nextReport.equals(first.getKey())) {
        continue; // It has been brought forward since.
      }
      job.nextReport = Instant.MAX;
      if (job.has(Member::isPending)) {
        job.reports = Math.min(job.reports + 1, MOST_DOUBLINGS);
        reportAt(job, now.plus(FIRST_WAIT.multipliedBy(1L << job.reports)));
        report(job);
      }
    }
  }

  private void report(Job job) {
    Explanation explanation =
        asking(job).map(booking -> ledger.scheduler.explain(booking.workload.id())).orElse(null);
    Map<PodKey, String> nominations = nominations(job);
    for (Member pod : job.select(member -> member.isPod() && member.isPending())) {
      String node = nominations.getOrDefault(pod.view.key(), "");
      if (!pod.obstacle.isEmpty()) {
        tell(pod, pod.obstacle, pod.obstacle, node);
      } else if (explanation != null && !explanation.reason().equals(Reason.READY)) {
        boolean failed = explanation.reason().equals(Reason.BACKING_OFF) && !pod.failure.isEmpty();
        if (!failed) {
          pod.failure = "";
        }
        String cause = explanation.reason() + " " + explanation.whyNoVictims();
        tell(pod, failed ? pod.failure : explanation.message(), cause, node);
      }
    }
  }

  /**
   * The condition follows the message, whose figures change often. Events follow only the cause.
   */
  private void tell(Member pod, String message, String cause, String nominatedNode) {
    PodState state = pod.view.state();
    boolean isNews = !state.waitsBecause().equals(message);
    if (isNews || !state.nominatedNode().equals(nominatedNode)) {
      outside.statuses().waiting(pod.view, message, nominatedNode);
    }
    if (isNews && !cause.equals(pod.announced)) {
      outside.events().failedScheduling(pod.view.key(), message);
    }
    pod.announced = cause;
  }

  /** Returns the workload that has the members which the scheduler is to place. */
  private static Optional<Booking> asking(Job job) {
    return Stream.concat(
            Stream.ofNullable(job.waiting),
            job.members.stream().flatMap(member -> Stream.ofNullable(member.booking)))
        .filter(booking -> !booking.wanted.isEmpty())
        .findFirst();
  }

  private static Map<PodKey, String> nominations(Job job) {
    return asking(job).map(Booking::nominations).orElse(Map.of());
  }
}
