package io.gpusched.cli.gate;

import com.google.common.util.concurrent.Uninterruptibles;
import io.gpusched.core.gate.admission.Takeover;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.GpuOwnedException;
import java.io.IOException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Keeps a job at its gates until it ends. The thread that made it waits for one thing at a time,
 * and is interrupted when the job ends or the user suspends it.
 */
final class Supervisor {
  private static final List<String> ENDING_SIGNALS = List.of("HUP", "INT", "TERM");
  private static final List<String> OTHER_SIGNALS = List.of("USR1", "USR2", "ALRM", "WINCH");

  private static final Duration RETRY = Duration.ofMillis(500);

  /** Work that is held back could not even die of a signal, so it runs this long to act on one. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  private final Thread thread = Thread.currentThread();
  private final List<GateClient.Builder> described;
  private final boolean sole;
  private final List<GateClient> clients = new ArrayList<>();
  private final AtomicBoolean suspendAsked = new AtomicBoolean();
  private final AtomicBoolean graceAsked = new AtomicBoolean();
  private final Semaphore continued = new Semaphore(0);
  private Runnable onArrival;
  private boolean isUngated;

  /**
   * Creates one for some gates, at all of which it has clients already, or at none.
   *
   * @param onArrival runs once, when the job first has a permit or is about to wait
   */
  Supervisor(ClientTerms terms, List<GpuGate> gates, List<GateClient> opened, Runnable onArrival) {

    described = terms.at(gates);
    sole = terms.sole();
    clients.addAll(opened);
    this.onArrival = onArrival;
  }

  /** Has it look at everything afresh. */
  void wake() {
    thread.interrupt();
  }

  /** Returns the command's exit code. */
  int run(Job job, Enforcement enforcement) throws IOException {
    passSignalsTo(job, enforcement);
    try {
      superviseToTheEnd(job, enforcement);
    } finally {
      Thread.interrupted();
      enforcement.finish(job);
    }
    return job.exitCode().orElseThrow();
  }

  private void superviseToTheEnd(Job job, Enforcement enforcement) throws IOException {
    while (job.exitCode().isEmpty()) {
      if (suspendAsked.getAndSet(false)) {
        // A stop takes hold a moment after it is sent, and in that moment nothing may be acquired.
        job.pause();
        continued.drainPermits();
        job.suspendThisProcess();
        continued.acquireUninterruptibly();
      }
      try {
        if (graceAsked.getAndSet(false)) {
          enforcement.standAside(job, GRACE);
        }
        takeATurn(job, enforcement);
      } catch (InterruptedException woken) {
        // The loop finds out why.
      } catch (InternalError fault) {
        // This is how the JVM reports a mapped file that was cut short. The gate soon finds that.
        Uninterruptibles.sleepUninterruptibly(RETRY);
      }
    }
  }

  private void takeATurn(Job job, Enforcement enforcement)
      throws IOException, InterruptedException {
    try {
      join(job);
    } catch (GateException unusable) {
      if (!job.hasStarted()) {
        throw unusable;
      }
      if (!isUngated) {
        Messages.say("the command runs on outside the gate for now: " + unusable.getMessage());
      }
      isUngated = true;
      enforcement.standAside(job, RETRY);
      return;
    }
    isUngated = false;
    try {
      enforcement.takeATurn(job, clients, this::arrived);
    } catch (GateException lostItsPlace) {
      // Leaving would let the command run on unwatched, so take a new place.
      clients.forEach(GateClient::close);
      clients.clear();
    }
  }

  private void join(Job job) throws InterruptedException {
    while (clients.size() < described.size()) {
      GateClient.Builder next = described.get(clients.size());
      try {
        clients.add(job.hasStarted() ? Takeover.open(next, sole) : next.open());
      } catch (GpuOwnedException owned) {
        Messages.say("waiting: " + owned.getMessage());
        clients.add(next.open(ChronoUnit.FOREVER.getDuration()));
      }
    }
  }

  private void arrived() {
    onArrival.run();
    onArrival = () -> {};
  }

  private void passSignalsTo(Job job, Enforcement enforcement) {
    for (String signal : ENDING_SIGNALS) {
      Signals.handle(
          signal,
          number -> {
            Messages.sayIfItFails(() -> job.askToEnd(signal, number));
            if (enforcement.holdsBack(job)) {
              graceAsked.set(true);
              wake();
            }
          });
    }
    for (String signal : OTHER_SIGNALS) {
      Signals.handle(signal, number -> Messages.sayIfItFails(() -> job.forward(signal)));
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
}
