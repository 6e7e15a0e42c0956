package io.gpusched.cli.gate;

import com.google.common.util.concurrent.Uninterruptibles;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.core.gate.admission.Takeover;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import io.gpusched.gate.Permit;
import io.gpusched.gate.PermitSource;
import java.io.IOException;
import java.io.PrintStream;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets a job run exactly while it has a permit. The thread that made it waits for one thing at a
 * time, and is interrupted when the job ends or the user suspends it.
 */
final class Supervisor {
  private static final List<String> ENDING_SIGNALS = List.of("HUP", "INT", "TERM");
  private static final List<String> OTHER_SIGNALS = List.of("USR1", "USR2", "ALRM", "WINCH");

  private static final long RETRY_MILLIS = 500;

  private final Thread thread = Thread.currentThread();
  private final List<GateClient.Builder> described;
  private final boolean sole;
  private final PrintStream err;
  private final List<GateClient> clients = new ArrayList<>();
  private final AtomicBoolean suspendAsked = new AtomicBoolean();
  private final Semaphore continued = new Semaphore(0);
  private Runnable onArrival;
  private boolean isUngated;

  /**
   * Creates one for some gates, at all of which it has clients already, or at none.
   *
   * @param onArrival runs once, when the job first has a permit or is about to wait
   */
  Supervisor(
      ClientTerms terms,
      List<GpuGate> gates,
      List<GateClient> opened,
      PrintStream err,
      Runnable onArrival) {
    described = terms.at(gates);
    sole = terms.sole();
    clients.addAll(opened);
    this.err = err;
    this.onArrival = onArrival;
  }

  /** Has it look at everything afresh. */
  void wake() {
    thread.interrupt();
  }

  /** Returns the command's exit code. */
  int run(Job job) throws IOException {
    passSignalsTo(job);
    while (job.exitCode().isEmpty()) {
      if (suspendAsked.getAndSet(false)) {
        // A stop takes hold a moment after it is sent, and in that moment nothing may be acquired.
        job.pause();
        continued.drainPermits();
        job.suspendThisProcess();
        continued.acquireUninterruptibly();
      }
      try {
        takeATurn(job);
      } catch (InterruptedException woken) {
        // The loop finds out why.
      } catch (InternalError fault) {
        // This is how the JVM reports a mapped file that was cut short. The gate soon finds that.
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(RETRY_MILLIS));
      }
    }
    Thread.interrupted();
    return job.exitCode().orElseThrow();
  }

  private void takeATurn(Job job) throws IOException, InterruptedException {
    try {
      join(job);
    } catch (GateException unusable) {
      if (!job.hasStarted()) {
        throw unusable;
      }
      if (!isUngated) {
        err.println(
            "gpu-sched: the command runs on outside the gate for now: " + unusable.getMessage());
      }
      isUngated = true;
      job.proceed();
      Thread.sleep(RETRY_MILLIS);
      return;
    }
    isUngated = false;
    try (Permit permit = acquire(job)) {
      CountDownLatch asked = new CountDownLatch(1);
      job.proceed();
      permit.onYield(asked::countDown);
      try {
        asked.await();
      } finally {
        job.pause();
      }
    } catch (GateException lostItsPlace) {
      // Leaving would let the command run on unwatched, so take a new place.
      clients.forEach(GateClient::close);
      clients.clear();
    }
  }

  private void join(Job job) throws IOException, InterruptedException {
    while (clients.size() < described.size()) {
      GateClient.Builder next = described.get(clients.size());
      try {
        clients.add(job.hasStarted() ? Takeover.open(next, sole) : next.open());
      } catch (GpuOwnedException owned) {
        err.println("gpu-sched: waiting: " + owned.getMessage());
        clients.add(next.open(ChronoUnit.FOREVER.getDuration()));
      }
    }
  }

  private Permit acquire(Job job) throws IOException, InterruptedException {
    PermitSource all = GpuGates.together(clients);
    Optional<Permit> permit = all.tryAcquire();
    onArrival.run();
    onArrival = () -> {};
    if (permit.isPresent()) {
      return permit.get();
    }
    // It may be running: a successor finds it so, and whoever opens a gate may have resumed it.
    job.pause();
    return all.acquire();
  }

  private void passSignalsTo(Job job) {
    for (String signal : ENDING_SIGNALS) {
      Signals.handle(signal, number -> report(() -> job.askToEnd(signal, number), err));
    }
    for (String signal : OTHER_SIGNALS) {
      Signals.handle(signal, number -> report(() -> job.forward(signal), err));
    }
    Signals.handle("CONT", number -> continued.release());
    // Ctrl-Z reaches only this process, which must not stop with the command running or a permit.
    Signals.handle(
        "TSTP",
        number -> {
          suspendAsked.set(true);
          wake();
        });
  }

  static void report(Action action, PrintStream err) {
    try {
      action.run();
    } catch (IOException | InterruptedException e) {
      err.println("gpu-sched: " + e.getMessage());
    }
  }

  interface Action {
    void run() throws IOException, InterruptedException;
  }
}
