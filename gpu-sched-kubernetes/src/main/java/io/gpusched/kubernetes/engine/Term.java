package io.gpusched.kubernetes.engine;

import com.google.common.base.Throwables;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import io.fabric8.kubernetes.client.KubernetesClient;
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
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Stands by until this process leads, and then schedules until it no longer does. */
public final class Term implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Term.class);
  private static final Duration TICK = Duration.ofMillis(200);
  private static final Duration POLL = Duration.ofMillis(10);

  private final KubernetesClient client;
  private final Settings settings;
  private final BooleanSupplier leading;
  private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();
  private final Mirror mirror;
  private final Outside outside;
  private final Ledger ledger;
  private final Roster roster;
  private final Offers offers;
  private final Launches launches;
  private final Stops stops;
  private final Reports reports;
  private final CatchUp catchUp;
  private volatile boolean closed;

  /** Creates one that decides and writes only while {@code leading} holds. */
  public Term(
      KubernetesClient client, Settings settings, Metrics metrics, BooleanSupplier leading) {
    this.client = client;
    this.settings = settings;
    this.leading = () -> !closed && leading.getAsBoolean();
    Api api = new Api(client, settings.requestTimeout(), this.leading);
    outside =
        new Outside(
            new Binder(api, settings.schedulerName(), this::fail),
            new Evictor(api),
            new Statuses(api),
            new Events(api, settings.schedulerName(), settings.identity()),
            metrics,
            inbox::add);
    mirror = new Mirror(client, settings, inbox::add, this::fail);
    ledger = mirror.ledger;
    roster = mirror.roster;
    offers = new Offers(ledger, roster);
    launches = new Launches(ledger, roster, mirror.claims, outside);
    stops = new Stops(ledger, roster, outside, settings.gangTimeout());
    reports = new Reports(ledger, roster, outside);
    catchUp = new CatchUp(roster, outside);
  }

  /** Begins to read the cluster. */
  public void watch() {
    mirror.start(client, settings.schedulerName());
  }

  /**
   * Works on this thread until {@code isOver} holds.
   *
   * @param queues gives the queues as they are now
   * @throws RuntimeException if the state can no longer be trusted. A new term rebuilds it
   */
  public void run(Supplier<QueueTree> queues, BooleanSupplier isOver) throws InterruptedException {
    do {
      mirror.setQueues(queues.get());
      receive(POLL);
      standBy();
    } while (!isOver.getAsBoolean() && !(leading.getAsBoolean() && mirror.watches.haveListed()));
    if (leading.getAsBoolean()) {
      LOG.info("Leading as {} on {} nodes", settings.identity(), ledger.scheduler.stats().nodes());
    }
    roster.touchAll();
    boolean caughtUp = false;
    Instant nextTick = Instant.now();
    while (leading.getAsBoolean()) {
      mirror.setQueues(queues.get());
      if (!caughtUp && catchUp.advance(Instant.now())) {
        caughtUp = true;
        roster.touchAll();
        keepPromises();
      }
      boolean mayStart = caughtUp;
      boolean unfinished = (caughtUp || !catchUp.isUnderWay()) && decide(job -> mayStart);
      Instant now = Instant.now();
      stops.advance(now);
      if (!now.isBefore(nextTick)) {
        nextTick = now.plus(TICK);
        report(now);
      }
      receive(
          unfinished || (caughtUp && roster.isTouched()) ? Duration.ZERO : caughtUp ? TICK : POLL);
    }
  }

  /** Books the pods that are placed, and asks for nothing. */
  private void standBy() {
    roster.refreshStale();
    if (mirror.watches.haveListed()) {
      Instant now = Instant.now();
      roster.takeTouched(now).stream()
          .filter(job -> job.has(pod -> pod.placement() != null))
          .forEach(job -> review(job, false, now));
      ledger.reconsiderAffected();
      ledger.scheduler.schedule();
    }
  }

  /** Work for which the last leader had kept room is served before the rest is even submitted. */
  private void keepPromises() {
    Set<Job> promised =
        roster.pods().stream()
            .filter(
                pod ->
                    pod.isPending()
                        && (!pod.view.state().nominatedNode().isEmpty()
                            || (pod.needs.gang().size() > 1 && pod.job.runs())))
            .map(pod -> pod.job)
            .collect(Collectors.toSet());
    if (!promised.isEmpty()) {
      boolean unfinished = true;
      while (unfinished) {
        unfinished = decide(promised::contains);
      }
      roster.touchAll();
    }
  }

  private void receive(Duration patience) throws InterruptedException {
    Runnable first = inbox.poll(patience.toMillis(), TimeUnit.MILLISECONDS);
    if (first != null) {
      List<Runnable> tasks = new ArrayList<>(List.of(first));
      inbox.drainTo(tasks);
      tasks.forEach(Runnable::run);
    }
  }

  /** Runs one round, and returns whether the scheduler has more to decide. */
  private boolean decide(Predicate<Job> mayStart) {
    Instant now = Instant.now();
    Map<Job, Offer> wanted = new LinkedHashMap<>();
    for (Job job : roster.takeTouched(now)) {
      Offer offer = review(job, mayStart.test(job), now);
      if (mayStart.test(job) || !job.has(Member::isPending)) {
        launches.tidy(job);
        stops.inspect(job, now);
        reports.inspect(job, now);
      }
      if (!offer.needed().isEmpty()) {
        wanted.put(job, offer);
      }
    }
    wanted.entrySet().stream()
        .sorted(
            Comparator.comparing(entry -> entry.getValue().needed().get(0).view, PodView.BY_AGE))
        .forEach(entry -> offers.submit(entry.getKey(), entry.getValue()));
    ledger.reconsiderAffected();
    carryOut(outside.metrics().timeRound(ledger.scheduler::schedule), now);
    return ledger.scheduler.nextWakeUp().filter(time -> !time.isAfter(Instant.now())).isPresent();
  }

  private Offer review(Job job, boolean mayStart, Instant now) {
    try {
      return offers.review(job, mayStart, now);
    } catch (IllegalArgumentException e) {
      LOG.error("Could not review {}", job.name, e);
      offers.giveUp(job, e);
      return Offer.NONE;
    }
  }

  private void carryOut(List<Decision> decisions, Instant now) {
    ListMultimap<Booking, Stops.Victim> victims = LinkedListMultimap.create();
    for (Decision decision : decisions) {
      if (decision instanceof Decision.Allocated start) {
        launches.launch(start.allocation(), start.allocation().assignments());
      } else if (decision instanceof Decision.Grown growth) {
        launches.launch(growth.allocation(), growth.added());
      } else if (decision instanceof Decision.Preempted stop) {
        Booking victim = ledger.of(stop.workload());
        victims.put(ledger.of(stop.preemptor()), new Stops.Victim(victim, victim.replicas));
      } else if (decision instanceof Decision.Shrunk shrink) {
        Booking victim = ledger.of(shrink.workload());
        victim
            .membersOf(shrink.leaving())
            .forEach(
                pod ->
                    victims.put(
                        ledger.of(shrink.preemptor()), new Stops.Victim(victim, List.of(pod))));
      } else if (decision instanceof Decision.Reserved reserved) {
        reserve(decision, reserved.reservation(), now);
      } else if (decision instanceof Decision.Unreserved) {
        reserve(decision, null, now);
      }
    }
    Multimaps.asMap(victims)
        .forEach((preemptor, those) -> stops.preempt(preemptor, List.copyOf(those)));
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

  private void report(Instant now) {
    reports.advance(now);
    mirror.fleet.faults.forEach(
        (node, fault) -> outside.events().unusableNode(node.name(), node.uid(), fault));
    mirror.fleet.faults.clear();
    outside.metrics().publish(ledger.scheduler);
  }

  private void fail(Throwable fault) {
    inbox.add(
        () -> {
          if (!(Throwables.getRootCause(fault) instanceof CancellationException)) {
            throw new IllegalStateException(Throwables.getRootCause(fault).toString(), fault);
          }
        });
  }

  /** Stops all writing, and waits for the requests that are on the way. */
  @Override
  public void close() {
    closed = true;
    mirror.close();
    outside.close();
    outside.metrics().withdraw();
  }
}
