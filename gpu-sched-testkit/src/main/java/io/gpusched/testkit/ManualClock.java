package io.gpusched.testkit;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.concurrent.atomic.AtomicReference;

/** A clock that moves only when it is told to, in either direction. Thread-safe. */
public final class ManualClock implements InstantSource {
  private final AtomicReference<Instant> now;

  /** Makes a clock that stands at {@link Instant#EPOCH}. */
  public ManualClock() {
    this(Instant.EPOCH);
  }

  /** Makes a clock that stands at {@code start}. */
  public ManualClock(Instant start) {
    now = new AtomicReference<>(requireNonNull(start, "start"));
  }

  @Override
  public Instant instant() {
    return requireNonNull(now.get());
  }

  /** Moves the clock by {@code step}, which may be negative. */
  public void advance(Duration step) {
    now.updateAndGet(time -> time.plus(step));
  }

  /** Moves the clock to {@code time}, which may be in its past. */
  public void set(Instant time) {
    now.set(requireNonNull(time, "time"));
  }

  @Override
  public String toString() {
    return "ManualClock[" + now + "]";
  }
}
