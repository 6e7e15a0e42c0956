package io.gpusched.core.service;

import io.gpusched.scheduler.Scheduler;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Queue;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * The ticket of each pending workload. It keeps the scheduler from preempting for a caller who has
 * left, or who will leave before a victim could stop. Apart from {@link #markAbandoned}, call it on
 * the owner thread.
 */
final class PendingTickets {
  private final Scheduler scheduler;
  private final Duration victimStopTime;
  private final Map<String, Ticket> byWorkload = new LinkedHashMap<>();
  private final Queue<Ticket> abandoned = new ConcurrentLinkedQueue<>();

  /** Those that have a deadline and may still preempt, the soonest first. */
  private final NavigableSet<Ticket> timed =
      new TreeSet<>(
          Comparator.comparingLong((Ticket ticket) -> ticket.deadline().nanos())
              .thenComparing(ticket -> ticket.workload().id()));

  PendingTickets(Scheduler scheduler, Duration victimStopTime) {
    this.scheduler = scheduler;
    this.victimStopTime = victimStopTime;
  }

  /** Adds the ticket of a workload that the scheduler has just queued. */
  void add(Ticket ticket) {
    byWorkload.put(ticket.workload().id(), ticket);
    if (!ticket.deadline().equals(Deadline.NEVER)) {
      timed.add(ticket);
    }
  }

  @Nullable Ticket get(String workloadId) {
    return byWorkload.get(workloadId);
  }

  List<Ticket> all() {
    return List.copyOf(byWorkload.values());
  }

  /** Forgets a ticket, and leaves its workload to the scheduler. */
  boolean remove(Ticket ticket) {
    boolean pending = byWorkload.remove(ticket.workload().id(), ticket);
    if (pending) {
      timed.remove(ticket);
    }
    return pending;
  }

  void withdraw(Ticket ticket) {
    if (remove(ticket)) {
      scheduler.withdraw(ticket.workload().id());
    }
  }

  /** Lets the next round know that a caller has left, even a round that is already queued. */
  void markAbandoned(Ticket ticket) {
    abandoned.add(ticket);
  }

  void withdrawAbandoned() {
    for (Ticket ticket = abandoned.poll(); ticket != null; ticket = abandoned.poll()) {
      withdraw(ticket);
    }
  }

  /** Only a round preempts, so this needs no timer as long as it is called before each one. */
  void prepareRound() {
    withdrawAbandoned();
    long victimsGone = Deadline.after(victimStopTime).nanos();
    while (!timed.isEmpty() && timed.first().deadline().nanos() <= victimsGone) {
      scheduler.forbidPreemption(timed.pollFirst().workload().id());
    }
  }
}
