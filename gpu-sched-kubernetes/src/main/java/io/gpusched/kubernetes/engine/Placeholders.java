package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import java.time.Instant;

/**
 * Keeps a gang's placeholders to the pods that are still to come. Those of a later stage are placed
 * with the first pods, so that the first hold no GPUs for a gang that has no room.
 */
final class Placeholders {
  private final Roster roster;

  Placeholders(Roster roster) {
    this.roster = roster;
  }

  void update(Job job, Instant now) {
    Member model =
        job.members.stream()
            .filter(
                pod ->
                    pod.isPod() && !pod.needs.later().isEmpty() && (pod.isLive() || isReady(pod)))
            .findFirst()
            .orElse(null);
    if (model == null && !job.has(member -> !member.isPod())) {
      return;
    }
    boolean runs = job.runs();
    Multiset<String> lacking = HashMultiset.create();
    if (model != null) {
      model.needs.gang().later().forEach((role, pods) -> lacking.add(role, pods.count()));
    }
    int vacant = job.minimum;
    for (Member pod :
        job.select(
            member ->
                member.isPod()
                    && (member.isLive() || isReady(member) || member.view.state().succeeded()))) {
      lacking.remove(pod.needs.gang().role());
      vacant -= pod.view.state().succeeded() ? 0 : 1;
    }
    for (Member member : job.select(other -> !other.isPod())) {
      Member.Placeholder placeholder = requireNonNull(member.placeholder);
      member.isEssential =
          placeholder.role() == null && job.absent.contains(member.needs.gang().role());
      boolean keep =
          (runs || member.isPending())
              && !member.isLeaving()
              && now.isBefore(placeholder.expiry())
              && (vacant > 0 || member.isEssential)
              && (placeholder.role() == null ? runs : lacking.remove(placeholder.role()));
      if (keep) {
        vacant--;
      } else {
        roster.drop(member);
      }
    }
    // Later pods that have come and gone, as Spark's executors do, may never come again. Room is
    // found for them only beside a pod that has come back, and is kept only for a while.
    if (model != null && (!job.hasBeenWhole() || job.has(pod -> pod.isPod() && isReady(pod)))) {
      Instant expiry = job.hasBeenWhole() ? now.plus(roster.gangTimeout) : Instant.MAX;
      for (String role : Iterables.limit(lacking, Math.max(0, vacant))) {
        job.members.add(
            new Member(
                model.view,
                requireNonNull(model.needs.later().get(role)),
                job,
                new Member.Placeholder(role, expiry)));
        if (job.hasBeenWhole()) {
          roster.touchAt(job, expiry);
        }
      }
    }
  }

  /**
   * A pod that cannot be placed yet, as one whose claim is still being made, must not lose its
   * room.
   */
  private static boolean isReady(Member pod) {
    return pod.isPending() && pod.needs.obstacles().isEmpty();
  }
}
