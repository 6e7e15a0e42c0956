package io.gpusched.core.ledger;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * The log of all that has been done to a ledger since the last commit, and how to undo it.
 *
 * <p>A search runs in a {@link Trial}: it books tentative replicas and lifts holdings out of the
 * way, the fit test sees the result, and closing the trial puts everything back, whatever was
 * thrown. What a round decides stays on the log as {@link Step}s until {@link #commit}. A preview
 * takes the same steps inside a trial.
 */
public final class Transaction {
  private final List<Runnable> undo = new ArrayList<>();
  private final List<Step> steps = new ArrayList<>();
  private final List<Event> events = new ArrayList<>();
  private final List<Booking> started = new ArrayList<>();
  private final List<Booking> tentative = new ArrayList<>();

  Transaction() {}

  /** The changes made since it began. Trials nest. */
  public final class Trial implements AutoCloseable {
    private final int stepsBefore = steps.size();
    private final int eventsBefore = events.size();
    private int mark = mark();

    private Trial() {}

    /** Hands its bookings and lifts so far to the enclosing trial, which will undo them. */
    public void keep() {
      mark = mark();
    }

    @Override
    public void close() {
      rollBackTo(mark);
      if (steps.size() > stepsBefore || events.size() > eventsBefore) {
        steps.subList(stepsBefore, steps.size()).clear();
        events.subList(eventsBefore, events.size()).clear();
      }
    }
  }

  public Trial begin() {
    return new Trial();
  }

  public int mark() {
    return undo.size();
  }

  public void rollBackTo(int mark) {
    while (undo.size() > mark) {
      undo.remove(undo.size() - 1).run();
    }
  }

  /** Returns the steps since the last commit. Callers must not change the list. */
  public List<Step> steps() {
    return steps;
  }

  /** Makes all that was done final, and returns its steps. */
  public List<Step> commit() {
    undo.clear();
    started.clear();
    if (steps.isEmpty()) {
      return List.of();
    }
    List<Step> committed = steps.size() == 1 ? List.of(steps.get(0)) : List.copyOf(steps);
    steps.clear();
    for (Step step : committed) {
      if (step instanceof Step.Allocate start) {
        start.state().tentative = false;
      }
    }
    return committed;
  }

  public boolean hasEvents() {
    return !events.isEmpty();
  }

  /** Hands over the events since the last call. No trial may be open. */
  public void drainEvents(Consumer<Event> listener) {
    for (int i = 0; i < events.size(); i++) {
      listener.accept(events.get(i));
    }
    events.clear();
  }

  /** Counts a tentative booking against its node. Queues are not charged. */
  public void book(Booking booking) {
    booking.node().add(booking);
    tentative.add(booking);
    undo.add(
        () -> {
          booking.node().remove(booking);
          tentative.remove(tentative.size() - 1);
        });
  }

  /** Takes back a tentative booking. */
  public void unbook(Booking booking) {
    booking.node().remove(booking);
    int place = tentative.lastIndexOf(booking);
    tentative.remove(place);
    undo.add(
        () -> {
          booking.node().add(booking);
          tentative.add(place, booking);
        });
  }

  /**
   * Returns the bookings that have started since the last commit and still count, and then the
   * tentative ones.
   */
  public Stream<Booking> unannounced() {
    return Stream.concat(
        started.stream()
            .filter(
                booking ->
                    booking.counts()
                        && booking.owner() instanceof AllocationState work
                        && !work.isReleased()),
        tentative.stream());
  }

  void started(List<Booking> bookings) {
    int before = started.size();
    started.addAll(bookings);
    undo.add(() -> started.subList(before, started.size()).clear());
  }

  /** Frees a holding's room and quota, as if it had left. Lifting it again does nothing. */
  public void lift(Holding holding) {
    setLifted(holding, true);
  }

  /** Makes a lifted holding count again. */
  public void putBack(Holding holding) {
    setLifted(holding, false);
  }

  void record(Step step) {
    steps.add(step);
  }

  void onRollback(Runnable inverse) {
    undo.add(inverse);
  }

  void emit(Event event) {
    events.add(event);
  }

  private void setLifted(Holding holding, boolean lifted) {
    if (holding.lifted != lifted) {
      toggle(holding);
      undo.add(() -> toggle(holding));
    }
  }

  private static void toggle(Holding holding) {
    holding.lifted = !holding.lifted;
    int sign = holding.lifted ? -1 : 1;
    if (!(holding instanceof AllocationState allocation)) {
      count(holding, sign);
    } else if (!allocation.isExtension()) {
      count(holding, sign);
      for (AllocationState extension : allocation.extensions()) {
        if (!extension.lifted) {
          count(extension, sign);
        }
      }
    } else if (!allocation.base().lifted) {
      count(holding, sign);
    }
  }

  private static void count(Holding holding, int sign) {
    for (Booking booking : holding.bookings()) {
      booking.node().count(booking, sign);
    }
    for (Scope scope : holding.demand().scopes()) {
      scope.count(holding, sign);
    }
  }
}
