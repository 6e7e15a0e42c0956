package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import io.gpusched.cluster.Node;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.writes.Bind;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import java.util.ArrayList;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out the decisions to start work, and undoes those that fail. */
final class Launches {
  private static final Logger LOG = LoggerFactory.getLogger(Launches.class);

  private final Ledger ledger;
  private final Roster roster;
  private final Outside outside;

  Launches(Ledger ledger, Roster roster, Outside outside) {
    this.ledger = ledger;
    this.roster = roster;
    this.outside = outside;
  }

  void launch(Allocation allocation) {
    Booking booking = ledger.started(allocation);
    List<Bind> binds = new ArrayList<>();
    for (Assignment assignment : allocation.assignments()) {
      Member pod = booking.replicas.get(assignment.replica());
      Node node = ledger.scheduler.node(assignment.node()).orElseThrow();
      Placement placement = Placement.of(pod.view.demand().resources(), assignment, node);
      Bind bind = new Bind(pod.view, placement);
      binds.add(bind);
      pod.bind = bind;
      pod.started = allocation.startedAt();
      roster.assume(pod, placement);
    }
    outside.binder().bind(binds, () -> outside.inbox().execute(() -> landed(booking, binds)));
  }

  private void landed(Booking booking, List<Bind> binds) {
    boolean allFailed =
        binds.stream().allMatch(bind -> bind.outcome().result() == Bind.Result.FAILED);
    boolean untouched =
        booking.replicas.stream()
            .allMatch(pod -> booking.holds(pod) && pod.view.placement() == null);
    if (allFailed && untouched && !booking.stopping && booking.job.waiting == null) {
      ledger.launchFailed(booking);
    }
    int bound = 0;
    for (int i = 0; i < binds.size(); i++) {
      Member pod = booking.replicas.get(i);
      Bind.Outcome outcome = binds.get(i).outcome();
      pod.bind = null;
      pod.failure = outcome.cause();
      outside.metrics().bindingEnded(outcome.result());
      if (outcome.result() == Bind.Result.BOUND) {
        bound++;
        outside.events().scheduled(pod.view.key(), requireNonNull(pod.assumed).node());
        roster.touch(pod.job);
      } else {
        roster.assume(pod, null);
      }
    }
    binds.stream()
        .map(bind -> bind.outcome().cause())
        .filter(cause -> !cause.isEmpty())
        .findFirst()
        .ifPresent(cause -> LOG.warn("{}", cause));
    booking.job.interrupted |= bound > 0 && bound < binds.size();
  }
}
