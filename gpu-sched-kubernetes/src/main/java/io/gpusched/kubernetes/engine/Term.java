package io.gpusched.kubernetes.engine;

import com.google.common.base.Throwables;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.gpusched.core.Schedulers;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.monitoring.Metrics;
import io.gpusched.kubernetes.writes.Api;
import io.gpusched.kubernetes.writes.Binder;
import io.gpusched.kubernetes.writes.Events;
import io.gpusched.kubernetes.writes.Evictor;
import io.gpusched.kubernetes.writes.Statuses;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Reservation;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Schedules for as long as this process leads, knowing only what the cluster says. */
public final class Term implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Term.class);
  private static final Duration TICK = Duration.ofMillis(200);
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);

  private final KubernetesClient client;
  private final Settings settings;
  private final BooleanSupplier leading;
  private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
  private final Watches watches = new Watches(inbox::add, this::fail);
  private final Outside outside;
  private final Ledger ledger;
  private final Roster roster;
  private final Offers offers;
  private final Launches launches;
  private final Stops stops;
  private final Reports reports;
  private volatile boolean closed;

  /** Creates one that decides and writes only while {@code leading} holds. */
  public Term(
      KubernetesClient client, Settings settings, Metrics metrics, BooleanSupplier leading) {
    this.client = client;
    this.settings = settings;
    this.leading = () -> !closed && leading.getAsBoolean();
    Api api = new Api(client, REQUEST_TIMEOUT, this.leading);
    outside =
        new Outside(
            new Binder(api, settings.schedulerName(), this::fail),
            new Evictor(api),
            new Statuses(api),
            new Events(api, settings.schedulerName(), settings.identity()),
            metrics,
            inbox::add);
    Schedulers.Builder builder = Schedulers.builder().clock(InstantSource.system());
    settings.tuning().accept(builder);
    ledger = new Ledger(builder);
    roster = new Roster(ledger);
    offers = new Offers(ledger, roster);
    launches = new Launches(ledger, roster, outside);
    stops = new Stops(ledger, roster, outside, settings.gangTimeout());
    reports = new Reports(ledger, roster, outside);
  }

  /**
   * Schedules on this thread until leadership ends.
   *
   * @param queues gives the queues as they are now
   * @throws RuntimeException if the state can no longer be trusted. A new term rebuilds it
   */
  public void run(Supplier<QueueTree> queues) throws InterruptedException {
    QueueTree tree = queues.get();
    ledger.scheduler.setQueues(tree);
    watches.start(client, settings.schedulerName(), ledger, roster);
    while (leading.getAsBoolean() && !watches.haveListed()) {
      receive(Duration.ofMillis(10));
    }
    receive(Duration.ZERO);
    if (leading.getAsBoolean()) {
      LOG.info("Scheduling on {} nodes", ledger.scheduler.stats().nodes());
      decide(Term::hasAPromise);
    }
    Instant nextTick = Instant.now();
    while (leading.getAsBoolean()) {
      if (!queues.get().equals(tree)) {
        tree = queues.get();
        ledger.scheduler.setQueues(tree);
        roster.touchPending();
      }
      decide(job -> true);
      Instant now = Instant.now();
      stops.advance(now);
      if (!now.isBefore(nextTick)) {
        nextTick = now.plus(TICK);
        reports.advance(now);
        outside.metrics().publish(ledger.scheduler.stats(), ledger.scheduler.queueStats());
      }
      receive(roster.isTouched() ? Duration.ZERO : TICK);
    }
  }

  /** Work for which the last leader had kept room is served before the rest is even submitted. */
  private static boolean hasAPromise(Job job) {
    return job.halfBoundSince != null
        || job.members.stream()
            .anyMatch(pod -> pod.isPending() && !pod.view.state().nominatedNode().isEmpty());
  }

  private void receive(Duration patience) throws InterruptedException {
    Runnable first = inbox.poll(patience.toMillis(), TimeUnit.MILLISECONDS);
    if (first != null) {
      List<Runnable> tasks = new ArrayList<>(List.of(first));
      inbox.drainTo(tasks);
      tasks.forEach(Runnable::run);
    }
  }

  private void decide(Predicate<Job> maySubmit) {
    Instant now = Instant.now();
    Map<Job, Offers.Offer> wanted = new LinkedHashMap<>();
    for (Job job : roster.takeTouched()) {
      Offers.Offer offer = offers.review(job, now);
      stops.inspect(job, now);
      reports.inspect(job, now);
      if (offer.pods().isEmpty()) {
        continue;
      }
      if (maySubmit.test(job)) {
        wanted.put(job, offer);
      } else {
        roster.touch(job);
      }
    }
    wanted.entrySet().stream()
        .sorted(Comparator.comparing(entry -> entry.getValue().pods().get(0).view, PodView.BY_AGE))
        .forEach(entry -> offers.submit(entry.getKey(), entry.getValue()));
    carryOut(outside.metrics().timeRound(ledger.scheduler::schedule), now);
  }

  private void carryOut(List<Decision> decisions, Instant now) {
    Map<Booking, List<Booking>> victims = new LinkedHashMap<>();
    for (Decision decision : decisions) {
      if (decision instanceof Decision.Allocated allocated) {
        launches.launch(allocated.allocation());
      } else if (decision instanceof Decision.Preempted preempted) {
        victims
            .computeIfAbsent(ledger.of(preempted.preemptor()), preemptor -> new ArrayList<>())
            .add(ledger.of(preempted.workload()));
      } else if (decision instanceof Decision.Reserved reserved) {
        reserve(decision, reserved.reservation(), now);
      } else if (decision instanceof Decision.Unreserved) {
        reserve(decision, null, now);
      }
    }
    victims.forEach(stops::preempt);
  }

  private void reserve(Decision decision, @Nullable Reservation reservation, Instant now) {
    ledger
        .find(decision.workload())
        .ifPresent(
            booking -> {
              booking.reservation = reservation;
              reports.hurry(booking.job, now);
            });
  }

  private void fail(Throwable fault) {
    inbox.add(
        () -> {
          if (leading.getAsBoolean()) {
            throw new IllegalStateException(Throwables.getRootCause(fault).toString(), fault);
          }
        });
  }

  /** Stops all writing, and waits for the requests that are on the way. */
  @Override
  public void close() {
    closed = true;
    watches.close();
    outside.close();
    outside.metrics().withdraw();
  }
}
