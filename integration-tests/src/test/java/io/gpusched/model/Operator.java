package io.gpusched.model;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Window;
import io.gpusched.scheduler.PendingPage;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.PendingWorkload;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;

/** Edits, holds and lists work at random, and sets nodes and GPUs aside. */
public final class Operator {
  private final Scheduler scheduler;
  private final Random random;
  private final Consumer<String> journal;

  public Operator(Scheduler scheduler, long seed, Consumer<String> journal) {
    this.scheduler = scheduler;
    this.journal = journal;
    random = new Random(seed);
  }

  /** Does one thing, or more often nothing. */
  public void step() {
    if (random.nextInt(3) > 0) {
      return;
    }
    ClusterSnapshot cluster = scheduler.snapshot();
    PendingQuery all = PendingQuery.all().page(0, PendingQuery.MAX_LIMIT);
    PendingPage page = scheduler.pending(random.nextInt(8) == 0 ? all.withStartTimes() : all);
    List<Workload> waiting = page.items().stream().map(PendingWorkload::workload).toList();
    assertThat(waiting)
        .doesNotHaveDuplicates()
        .hasSize(page.total())
        .hasSize(scheduler.stats().waiting());
    try {
      act(cluster, waiting);
    } catch (IllegalArgumentException refusal) {
      journal.accept("refused: " + refusal.getMessage());
      assertThat(scheduler.snapshot()).as("the cluster after a refusal").isEqualTo(cluster);
    }
  }

  private void act(ClusterSnapshot cluster, List<Workload> waiting) {
    List<Workload> owners = cluster.reservations().stream().map(Reservation::workload).toList();
    List<Workload> running = cluster.allocations().stream().map(Allocation::workload).toList();
    String waiter = idOfAny(random.nextBoolean() ? owners : waiting);
    Duration limit = Duration.ofMinutes(1 + random.nextInt(30));
    int action = random.nextInt(10);
    int priority = random.nextInt(4);
    String queue = waiting.isEmpty() ? "a" : waiting.get(random.nextInt(waiting.size())).queue();
    journal.accept(
        "operator %d on %s: %s, %d, %s".formatted(action, waiter, limit, priority, queue));
    switch (action) {
      case 0 -> scheduler.edit(waiter, work -> work.priority(priority));
      case 1 -> scheduler.edit(waiter, work -> work.queue(queue));
      case 2 -> scheduler.edit(waiter, work -> work.timeLimit(limit));
      case 3 -> scheduler.edit(idOfAny(running), work -> work.timeLimit(limit));
      case 4 -> scheduler.hold(waiter);
      case 5, 6 -> waiting.forEach(work -> scheduler.unhold(work.id()));
      case 7 -> scheduler.removeWindow("window" + random.nextInt(3));
      default -> putWindow(cluster, queue, limit);
    }
  }

  private void putWindow(ClusterSnapshot cluster, String queue, Duration length) {
    Instant from = cluster.time().plus(Duration.ofMinutes(random.nextInt(25)));
    Window.Builder window = Window.builder("window" + random.nextInt(3), from, from.plus(length));
    if (random.nextBoolean() || cluster.nodes().isEmpty()) {
      window.gpus(1 + random.nextInt(5));
    } else {
      window.nodes(cluster.nodes().get(random.nextInt(cluster.nodes().size())).name());
    }
    Window built = (random.nextBoolean() ? window.queue(queue) : window).build();
    journal.accept(built.toString());
    scheduler.putWindow(built);
  }

  private String idOfAny(List<Workload> workloads) {
    return workloads.isEmpty() ? "none" : workloads.get(random.nextInt(workloads.size())).id();
  }
}
