package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.model.PodView;
import java.time.Instant;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A gang, or a pod on its own. Some members may hold room while others wait, as after a crash or
 * when a member is replaced, so a job can have allocations and a waiting workload at once.
 */
final class Job {
  final String name;
  final Set<Member> members = new LinkedHashSet<>();

  /** The workload that was submitted for members that wait. */
  @Nullable Booking waiting;

  /** The uids of the members whose eviction has begun, as the cluster lists them. */
  Set<String> doomed = Set.of();

  /** Whether a launch bound some members and not others, and the gang has not been whole since. */
  boolean interrupted;

  /** Since when some members have held room without the rest. */
  @Nullable Instant halfBoundSince;

  Instant nextEviction = Instant.EPOCH;
  Instant nextReport = Instant.MAX;
  int reports;

  Job(String name) {
    this.name = name;
  }

  /** Returns the members that pass a test, oldest first. */
  List<Member> select(Predicate<Member> test) {
    return members.stream()
        .filter(test)
        .sorted(Comparator.comparing(member -> member.view, PodView.BY_AGE))
        .toList();
  }

  boolean isLaunching() {
    return members.stream().anyMatch(member -> member.bind != null);
  }

  /** Returns the members that are listed for eviction and have not been evicted yet. */
  List<Member> unevicted() {
    return doomed.isEmpty()
        ? List.of()
        : select(
            member ->
                member.placement() != null
                    && doomed.contains(member.view.key().uid())
                    && !member.view.state().terminating());
  }

  /**
   * Returns how many members have started: those that run, and those that succeeded beside them.
   */
  int started() {
    List<Member> live = select(Member::isLive);
    if (live.isEmpty()) {
      return 0;
    }
    Instant since = live.get(0).view.state().created();
    return live.size()
        + select(
                member ->
                    member.view.state().succeeded() && !member.view.state().ended().isBefore(since))
            .size();
  }

  /**
   * Returns how many members must start together. A newcomer cannot change it for those that run.
   */
  int size() {
    Predicate<Member> counts =
        members.stream().anyMatch(Member::isLive) ? Member::isLive : Member::isPending;
    return members.stream()
        .filter(counts)
        .mapToInt(member -> member.view.demand().gangSize())
        .max()
        .orElse(1);
  }
}
