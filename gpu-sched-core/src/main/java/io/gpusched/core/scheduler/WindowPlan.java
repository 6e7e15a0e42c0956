package io.gpusched.core.scheduler;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Holding;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.ledger.WindowChoice;
import io.gpusched.core.ledger.Windows;
import io.gpusched.core.pending.Timers;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Keeps the ledger's windows in step with the host's calls, the nodes and the time. */
final class WindowPlan {
  private final SchedulerState state;
  private final Ledger ledger;
  private final Windows windows;
  private final Timers.Timer timer;

  WindowPlan(SchedulerState state) {
    this.state = state;
    ledger = state.ledger;
    windows = ledger.windows();
    timer = state.timers.create(() -> {});
  }

  /**
   * Adds or replaces a window, and returns the work in its way. If it throws, nothing has changed.
   */
  List<Allocation> put(Window window, Instant now) {
    check(window, now);
    windows.setTime(now);
    List<Window> before = windows.all();
    List<Window> all = new ArrayList<>(before);
    all.removeIf(other -> other.id().equals(window.id()));
    windows.set(all);
    Window placed = WindowChoice.complete(window, ledger);
    if (WindowChoice.shortfall(placed) > 0) {
      windows.set(before);
      throw new IllegalArgumentException(
          "window %s asks for %d GPUs%s, but only %d work and are not set aside for that time"
              .formatted(
                  window.id(),
                  window.gpus(),
                  window.gpuModel().map(model -> " of the model " + model).orElse(""),
                  window.gpus() - WindowChoice.shortfall(placed)));
    }
    all.add(placed);
    replace(all);
    followNodes(now);
    return inTheWayOf(placed);
  }

  /** Returns enough work to clear a window. Of a node that it takes part of, that is the newest. */
  private List<Allocation> inTheWayOf(Window window) {
    List<Booking> newestFirst =
        Windows.nodesOf(window).stream()
            .flatMap(name -> requireNonNull(ledger.nodes().get(name)).bookings().stream())
            .filter(booking -> booking.owner() instanceof AllocationState)
            .sorted(Comparator.comparing(WindowPlan::baseOf, Holding.OLDEST_FIRST.reversed()))
            .toList();
    List<Allocation> inTheWay = new ArrayList<>();
    try (Transaction.Trial trial = ledger.transaction().begin()) {
      ledger.reservations().forEach(ledger.transaction()::lift);
      for (Booking booking : newestFirst) {
        if (booking.counts() && windows.isInTheWay(booking, window)) {
          inTheWay.add(baseOf(booking).whole());
          ledger.transaction().lift(baseOf(booking));
        }
      }
    }
    return List.copyOf(Lists.reverse(inTheWay));
  }

  private static AllocationState baseOf(Booking booking) {
    return ((AllocationState) requireNonNull(booking.owner())).base();
  }

  private void check(Window window, Instant now) {
    checkArgument(
        window.until().isAfter(now), "window %s ended at %s", window.id(), window.until());
    for (String node : window.nodes()) {
      checkArgument(
          ledger.nodes().get(node) != null, "window %s: there is no node %s", window.id(), node);
    }
    QueueTree queues = ledger.queues().tree();
    String queue = window.queue().orElse(QueueTree.ROOT);
    checkArgument(
        queues.isAutomatic() || queues.asMap().containsKey(queue),
        "window %s: there is no queue %s",
        window.id(),
        queue);
  }

  /** Drops those that pass a test, and returns whether there were any. */
  boolean remove(Predicate<Window> test) {
    List<Window> rest = new ArrayList<>(windows.all());
    boolean any = rest.removeIf(test);
    if (any) {
      replace(rest);
    }
    return any;
  }

  /** Chooses other GPUs for any that have failed or been taken by another window. */
  void followNodes(Instant now) {
    windows.setTime(now);
    chooseAgain(WindowChoice::complete, now);
  }

  /**
   * This can happen with every release, so it wakes only those who could use the nodes given up.
   */
  private void chooseAgain(BiFunction<Window, Ledger, Window> choice, Instant now) {
    for (int i = 0; windows.countsGpus() && i < windows.all().size(); i++) {
      List<Window> all = new ArrayList<>(windows.all());
      Window old = all.set(i, choice.apply(all.get(i), ledger));
      if (!old.equals(all.get(i))) {
        windows.set(all);
        Windows.nodesOf(old).stream()
            .flatMap(name -> Stream.ofNullable(ledger.nodes().get(name)))
            .forEach(ledger::announceRoomOn);
        state.dispatchEvents(now);
        state.pending.heads().reconsider();
        state.deadlines.doubtAll();
      }
    }
  }

  private void replace(List<Window> all) {
    windows.set(all);
    state.reconsider();
  }

  /** Throws if running work would, with another time limit, meet a window that it now does not. */
  void checkExtension(AllocationState work, Workload edited, Instant now) {
    windows.setTime(now);
    Instant end = edited.timeLimit().map(work.value().startedAt()::plus).orElse(null);
    for (Booking booking : work.allBookings()) {
      for (Window window : windows.on(booking.node())) {
        checkArgument(
            windows.meets(window, work.demand(), work.endsAt())
                || !windows.meets(window, work.demand(), end)
                || windows.leavesRoomFor(booking, window),
            "workload %s would run into window %s, which begins on node %s at %s",
            edited.id(),
            window.id(),
            booking.node().name(),
            window.from());
      }
    }
  }

  /** Time alone ends windows, and makes the owner of a reservation too late for one. */
  void beforeRound(Instant now) {
    windows.setTime(now);
    if (!windows.isEmpty()) {
      if (remove(window -> !window.until().isAfter(now))) {
        followNodes(now);
      }
      chooseAgain(WindowChoice::improve, now);
      if (lastStarts().findAny().isPresent()) {
        state.deadlines.doubtAll();
      }
    }
  }

  /** Has a round run at the next such time. */
  void afterRound(Instant now) {
    timer.set(
        windows.isEmpty()
            ? null
            : Stream.concat(
                    windows.all().stream().map(Window::until),
                    lastStarts().map(time -> time.plusMillis(1)))
                .filter(now::isBefore)
                .min(Comparator.naturalOrder())
                .orElse(null));
  }

  /**
   * Returns, for each reservation and each window on its nodes, the last start that ends in time.
   */
  private Stream<Instant> lastStarts() {
    return ledger.reservations().stream()
        .flatMap(
            room ->
                room.bookings().stream()
                    .flatMap(booking -> windows.on(booking.node()).stream())
                    .map(
                        window ->
                            window
                                .from()
                                .minus(room.workload().timeLimit().orElse(Duration.ZERO))));
  }
}
