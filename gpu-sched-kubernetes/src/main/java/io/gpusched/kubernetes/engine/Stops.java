package io.gpusched.kubernetes.engine;

import io.gpusched.kubernetes.model.PodKey;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.writes.Evictor;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out preemptions, releases gangs that stay half bound, and finishes a gang's eviction. */
final class Stops {
  private static final Logger LOG = LoggerFactory.getLogger(Stops.class);
  private static final Duration RETRY = Duration.ofSeconds(5);

  /** Victims that go together or not at all. The reason and the note are for their events. */
  private record Stop(
      List<Victim> victims, @Nullable Booking preemptor, String reason, String note) {}

  /** All of a workload, or one member of its surplus. */
  record Victim(Booking booking, List<Member> members) {
    List<Member> holders() {
      return members.stream().filter(booking::holds).toList();
    }
  }

  private final Ledger ledger;
  private final Roster roster;
  private final Outside outside;
  private final Duration gangTimeout;

  /** Those that wait to hear whether a victim was bound. One that was not needs no eviction. */
  private final List<Stop> postponed = new ArrayList<>();

  /** The gangs that are half bound or half evicted. */
  private final Set<Job> broken = new LinkedHashSet<>();

  Stops(Ledger ledger, Roster roster, Outside outside, Duration gangTimeout) {
    this.ledger = ledger;
    this.roster = roster;
    this.outside = outside;
    this.gangTimeout = gangTimeout;
  }

  void preempt(Booking preemptor, List<Victim> victims) {
    for (Victim victim : victims) {
      boolean whole = victim.members.size() == victim.booking.replicas.size();
      victim.booking.stopping |= whole;
      roster.touch(victim.booking.job);
      for (Member pod : victim.holders()) {
        pod.shrinking = !whole;
        if (whole) {
          ledger.rememberVictim(pod);
        }
        if (pod.bind != null) {
          pod.bind.cancel();
        }
      }
    }
    postponed.add(new Stop(victims, preemptor, "Preempted", "Preempted by " + preemptor.job.name));
  }

  /** Takes note of whether a job is half bound or half evicted. */
  void inspect(Job job, Instant now) {
    boolean partial = job.runs() && job.select(Member::isLive).size() < job.minimum;
    job.interrupted &= partial || job.isLaunching();
    if (!partial || !(job.interrupted || job.has(pod -> pod.isPod() && pod.isPending()))) {
      // The wait goes on through a launch that may yet fail.
      job.halfBoundSince = job.isLaunching() ? job.halfBoundSince : null;
    } else if (job.halfBoundSince == null) {
      job.halfBoundSince = now;
    }
    if (job.halfBoundSince != null || !job.unevicted().isEmpty()) {
      broken.add(job);
    } else {
      broken.remove(job);
    }
  }

  /** Does what has become possible or due. */
  void advance(Instant now) {
    for (Job job : broken) {
      resumeEviction(job, now);
      releaseIfOverdue(job, now);
    }
    for (Iterator<Stop> stops = postponed.iterator(); stops.hasNext(); ) {
      Stop stop = stops.next();
      if (stop.victims.stream().noneMatch(victim -> victim.booking.job.isLaunching())) {
        stops.remove();
        evict(stop, now);
      }
    }
  }

  private void resumeEviction(Job job, Instant now) {
    if (now.isBefore(job.nextEviction)) {
      return;
    }
    job.nextEviction = now.plus(RETRY);
    outside
        .evictor()
        .resume(
            job.unevicted().stream()
                .map(pod -> pod.view)
                .sorted(Comparator.comparing(pod -> !pod.state().stopping().isEmpty()))
                .map(PodView::key)
                .toList());
  }

  private void releaseIfOverdue(Job job, Instant now) {
    if (job.halfBoundSince == null
        || now.isBefore(job.halfBoundSince.plus(gangTimeout))
        || job.isLaunching()
        || job.has(pod -> pod.booking != null && pod.booking.hasPreempted())) {
      return;
    }
    job.halfBoundSince = null;
    List<Booking> bound =
        job.select(Member::isLive).stream()
            .flatMap(pod -> Stream.ofNullable(pod.booking))
            .distinct()
            .toList();
    bound.forEach(ledger::markStopping);
    roster.touch(job);
    postponed.add(
        new Stop(
            bound.stream().map(booking -> new Victim(booking, booking.replicas)).toList(),
            null,
            "GangIncomplete",
            "Evicted because the rest of " + job.name + " could not start"));
  }

  private void evict(Stop stop, Instant now) {
    List<List<PodKey>> pods = new ArrayList<>();
    for (Victim victim : stop.victims) {
      victim.booking.job.nextEviction = now.plus(RETRY);
      pods.add(
          victim.holders().stream()
              .filter(pod -> pod.isPod() && !pod.hasEnded())
              .map(pod -> pod.view.key())
              .toList());
    }
    outside
        .evictor()
        .evict(
            stop.preemptor == null ? Map.of() : stop.preemptor.nominations(),
            pods,
            results -> outside.inbox().execute(() -> evicted(stop, pods, results)));
  }

  private void evicted(Stop stop, List<List<PodKey>> pods, List<Evictor.Result> results) {
    for (int i = 0; i < results.size(); i++) {
      Victim victim = stop.victims.get(i);
      outside.metrics().evictionEnded(results.get(i), pods.get(i).size());
      roster.touch(victim.booking.job);
      switch (results.get(i)) {
        case EVICTED -> {
          LOG.info("{}: {}", victim.booking.job.name, stop.note);
          pods.get(i).forEach(pod -> outside.events().evicted(pod, stop.reason, stop.note));
        }
        case REFUSED -> ledger.stopFailed(victim.booking);
        // Booked anew as running, it stays a possible victim, which a failed stop would not.
        case SPARED -> victim.holders().forEach(roster::rebook);
      }
    }
  }
}
