package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.model.Hami;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodState;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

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

  Reports(Ledger ledger, Roster roster, Outside outside) {
    this.ledger = ledger;
    this.roster = roster;
    this.outside = outside;
  }

  /** Brings a job's next report forward if there is news, and tidies its bound pods. */
  void inspect(Job job, Instant now) {
    Map<PodKey, String> nominations = nominations(job);
    for (Member pod : job.members) {
      PodState state = pod.view.state();
      if (!pod.isPending()) {
        tidy(pod.view);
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
    job.nextReport = Collections.min(List.of(job.nextReport, now.plus(FIRST_WAIT)));
  }

  /**
   * A binding leaves the nomination in place, and cannot set the label that HAMi's monitor needs.
   */
  private void tidy(PodView pod) {
    Placement placement = pod.placement();
    if (!pod.ours() || placement == null || pod.state().terminating()) {
      return;
    }
    int longestLabel = 63;
    boolean unlabelled =
        !placement.devices().isEmpty()
            && placement.node().length() <= longestLabel
            && !pod.demand().presence().labels().containsKey(Hami.NODE);
    if (unlabelled || !pod.state().nominatedNode().isEmpty()) {
      outside.statuses().settled(pod, unlabelled ? Map.of(Hami.NODE, placement.node()) : Map.of());
    }
  }

  /** Reports on the jobs that are due, the longest due first, as far as the budget goes. */
  void advance(Instant now) {
    long began = System.nanoTime();
    List<Job> due =
        roster.pending.stream()
            .filter(job -> !job.nextReport.isAfter(now))
            .sorted(Comparator.comparing(job -> job.nextReport))
            .toList();
    for (Job job : due) {
      if (outside.statuses().isBehind() || System.nanoTime() - began > BUDGET.toNanos()) {
        return;
      }
      job.reports = Math.min(job.reports + 1, MOST_DOUBLINGS);
      job.nextReport = now.plus(FIRST_WAIT.multipliedBy(1L << job.reports));
      report(job);
    }
  }

  private void report(Job job) {
    Explanation explanation =
        job.waiting == null ? null : ledger.scheduler.explain(job.waiting.workload.id());
    Map<PodKey, String> nominations = nominations(job);
    for (Member pod : job.select(Member::isPending)) {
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

  private static Map<PodKey, String> nominations(Job job) {
    return job.waiting == null ? Map.of() : job.waiting.nominations();
  }
}
