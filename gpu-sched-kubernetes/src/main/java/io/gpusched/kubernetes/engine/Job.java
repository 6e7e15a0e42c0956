package io.gpusched.kubernetes.engine;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Multiset;
import io.gpusched.kubernetes.gangs.Gang;
import io.gpusched.kubernetes.gangs.Gangs;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.objects.Kind;
import io.gpusched.kubernetes.objects.Lookup;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A gang, or a pod on its own. */
final class Job {
  static final Comparator<Member> PODS_BY_AGE =
      Comparator.comparing((Member member) -> !member.isPod())
          .thenComparing(member -> member.view, PodView.BY_AGE);

  private static final Duration FIRST_BACKOFF = Duration.ofSeconds(1);
  private static final int MOST_DOUBLINGS = 8;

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

  /** Until when no more of it is offered, after a launch has failed. */
  Instant notBefore = Instant.EPOCH;

  /** Whether its Job has been checked for a policy on evictions. */
  boolean checked;

  Instant nextEviction = Instant.EPOCH;
  Instant nextReport = Instant.MAX;
  int reports;

  /** How many members must run at once: its size, less those that have done their part. */
  int minimum = 1;

  /** The roles of an elastic gang's minimum for which there is no pod. */
  Multiset<String> absent = ImmutableMultiset.of();

  /** Its size when it started or was last whole, or 0 if it does not run. Its pods record this. */
  private int runningSize;

  private boolean hasBeenWhole;

  private int failedLaunches;

  Job(String name) {
    this.name = name;
  }

  /** Returns the members that pass a test: pods oldest first, and then placeholders. */
  List<Member> select(Predicate<Member> test) {
    return members.stream().filter(test).sorted(PODS_BY_AGE).toList();
  }

  boolean has(Predicate<Member> test) {
    return members.stream().anyMatch(test);
  }

  boolean isLaunching() {
    return has(member -> member.bind != null);
  }

  boolean runs() {
    return has(Member::isLivePod);
  }

  void launched(boolean failed, Instant now) {
    failedLaunches = failed ? failedLaunches + 1 : 0;
    notBefore =
        failed
            ? now.plus(
                FIRST_BACKOFF.multipliedBy(1L << Math.min(failedLaunches - 1, MOST_DOUBLINGS)))
            : Instant.EPOCH;
  }

  /** Returns the members that are listed for eviction and have not been evicted yet. */
  List<Member> unevicted() {
    return doomed.isEmpty()
        ? List.of()
        : select(
            member ->
                member.isPod()
                    && !member.hasEnded()
                    && member.placement() != null
                    && doomed.contains(member.uid())
                    && !member.view.state().terminating());
  }

  /**
   * Returns the gang as its members give it. Neither a newcomer nor an edit makes one that runs
   * larger.
   */
  Gang gang() {
    Gang given = given();
    return runs() && runningSize > 0 && runningSize < given.size()
        ? given.sized(runningSize, given.elastic())
        : given;
  }

  private Gang given() {
    Predicate<Member> counts = runs() ? Member::isLive : Member::isPending;
    return members.stream()
        .filter(Member::isPod)
        .filter(counts)
        .map(member -> member.needs.gang())
        .max(Comparator.comparingInt(Gang::size))
        .orElse(Gang.NONE);
  }

  /** Returns whether all its pods have run at once since it last started. */
  boolean hasBeenWhole() {
    return hasBeenWhole;
  }

  /** Works out its {@link #minimum} afresh, and which pods must be part of that. */
  void count(Lookup objects) {
    Gang given = given();
    int finished = given.size() <= 1 ? 0 : finished(given, objects);
    List<Member> running = select(Member::isLivePod);
    int present = running.size() + finished;
    if (running.isEmpty()) {
      runningSize = 0;
      hasBeenWhole = false;
    } else if (!isLaunching()) {
      if (present >= given.size()) {
        runningSize = given.size();
      } else if (runningSize == 0) {
        runningSize =
            running.stream()
                .mapToInt(pod -> Gangs.runningSize(pod.marks()))
                .filter(size -> size > 0)
                .min()
                .orElse(0);
      }
      hasBeenWhole |= runningSize > 0 && present >= runningSize;
    }
    minimum = Math.max(1, gang().size() - finished);

    absent = HashMultiset.create();
    given.minimums().forEach(absent::add);
    for (Member pod :
        Iterables.concat(running, select(other -> other.isPod() && other.isPending()))) {
      pod.isEssential = absent.remove(pod.needs.gang().role()) || Gangs.leads(pod.marks());
    }
  }

  /**
   * A controller does not replace a pod that has succeeded, so all those of a present run count.
   * Other pods may be left from an earlier gang of the same name, and count if they ran beside the
   * present one.
   */
  private int finished(Gang given, Lookup objects) {
    Set<String> runs = new HashSet<>();
    Set<String> makers = new HashSet<>();
    given
        .jobs()
        .forEach(
            (prefix, count) ->
                IntStream.range(0, count).forEach(index -> makers.add(prefix + index)));
    for (Member member : select(pod -> pod.isPod() && !pod.hasEnded())) {
      Marks marks = member.marks();
      runs.add(Gangs.runOf(marks));
      if (Gangs.isJob(marks.owner())) {
        makers.add(marks.owner().name());
      }
    }
    Instant since =
        select(Member::isLivePod).stream()
            .map(pod -> pod.view.state().created())
            .findFirst()
            .orElse(Instant.MAX);
    Multiset<String> seen = HashMultiset.create();

    for (Member member : select(pod -> pod.isPod() && pod.view.state().succeeded())) {
      Marks marks = member.marks();
      String run = Gangs.runOf(marks);
      if ((!run.isEmpty() && runs.contains(run)) || !member.view.state().ended().isBefore(since)) {
        seen.add(marks.owner().name());
      }
    }
    // A Job's own count includes pods that have been deleted since.
    String namespace = members.iterator().next().view.key().namespace();
    makers.forEach(
        job ->
            seen.setCount(
                job,
                Math.max(
                    seen.count(job), Gangs.finishedPods(objects.get(Kind.JOB, namespace, job)))));
    return seen.size();
  }
}
