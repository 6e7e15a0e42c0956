package io.gpusched.benchmarks.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Measurements that need a second process at the gate. */
final class AcrossProcesses implements AutoCloseable {
  private static final Duration HOLD_OFF = Duration.ofMillis(10);
  private static final Duration SPAN = Duration.ofSeconds(4);
  private static final Duration CPU_SPAN = Duration.ofSeconds(10);
  private static final int RESUMES = 400;

  private final Scratch scratch = new Scratch();
  private final GpuGate gate;
  private final GateClient client;
  private final OtherProcess other;

  /** This process has a client of {@code priority} and {@code share}; the other's priority is 0. */
  AcrossProcesses(GpuGates.Builder settings, int priority, double share) throws IOException {
    gate = settings.shared(scratch.path(), "0");
    client = gate.client("this").priority(priority).holdOff(HOLD_OFF).computeShare(share).open();
    other = new OtherProcess(scratch.path());
  }

  /**
   * Returns, sorted, how long after a hold-off's end the other process got its permit, if it had
   * waited for at least {@code wait}.
   */
  double[] resumeMillis(Duration wait) throws IOException, InterruptedException {
    SplittableRandom random = new SplittableRandom(1);
    double[] millis = new double[RESUMES];
    for (int round = 0; round < RESUMES; round++) {
      long releasedAt;
      try (Permit permit = client.acquire()) {
        other.acquireOnce();
        awaitWaiter();
        // So that releases fall anywhere between two of the waiter's looks.
        TimeUnit.NANOSECONDS.sleep(wait.toNanos());
        LockSupport.parkNanos(random.nextLong(HOLD_OFF.toNanos()));
        releasedAt = System.nanoTime();
      }
      millis[round] = (double) (other.grantedAt() - releasedAt - HOLD_OFF.toNanos()) / 1e6;
    }
    Arrays.sort(millis);
    return millis;
  }

  /** Returns how much of a core the whole other process uses while it waits. */
  double waitingCpuPercent() throws IOException, InterruptedException {
    try (Permit permit = client.acquire()) {
      other.acquireOnce();
      awaitWaiter();
      return otherCpuPercent(time -> Thread.sleep(time.toMillis()));
    }
  }

  /** The same while this process makes one call after another, and leaves no gap. */
  double waitingBehindCallsCpuPercent() throws IOException, InterruptedException {
    try (Permit permit = client.acquire()) {
      other.keepBusy();
      awaitWaiter();
    }
    return otherCpuPercent(this::makeCalls);
  }

  private interface Pastime {
    void spend(Duration time) throws InterruptedException;
  }

  private double otherCpuPercent(Pastime pastime) throws InterruptedException {
    // Lets the JVM finish starting.
    pastime.spend(SPAN);
    Duration before = other.cpuTime();
    pastime.spend(CPU_SPAN);
    return 100.0 * (double) other.cpuTime().minus(before).toNanos() / (double) CPU_SPAN.toNanos();
  }

  /** Returns the share of time in which this process holds a permit while both stay busy. */
  double achievedShare() throws IOException, InterruptedException {
    try (Permit permit = client.acquire()) {
      other.keepBusy();
      awaitWaiter();
    }
    return makeCalls(SPAN);
  }

  /** Returns the share of the time in which it held a permit. */
  private double makeCalls(Duration time) throws InterruptedException {
    long start = System.nanoTime();
    long held = 0;
    while (System.nanoTime() - start < time.toNanos()) {
      try (Permit permit = client.acquire()) {
        long from = System.nanoTime();
        LockSupport.parkNanos(OtherProcess.CALL_NANOS);
        held += System.nanoTime() - from;
      }
    }
    return (double) held / (double) (System.nanoTime() - start);
  }

  @Override
  public void close() throws IOException {
    other.close();
    gate.close();
    scratch.close();
  }

  private void awaitWaiter() throws InterruptedException {
    while (gate.status().clients().stream().noneMatch(status -> status.waiters() > 0)) {
      if (!other.isAlive()) {
        throw new IllegalStateException("the other process has ended");
      }
      Thread.sleep(1);
    }
  }
}
