package io.gpusched.cli.gate;

import io.gpusched.core.gate.GpuGates;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuOwnedException;
import io.gpusched.gate.Permit;
import java.io.IOException;
import java.io.PrintStream;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Lets a command run exactly while it has a permit. The calling thread waits for one thing at a
 * time, and is interrupted when the command ends or the user suspends it.
 */
final class Supervisor {
  private static final List<String> ENDING_SIGNALS = List.of("HUP", "INT", "TERM");
  private static final List<String> OTHER_SIGNALS = List.of("USR1", "USR2", "ALRM", "WINCH");

  private final List<GateClient.Builder> described;
  private final Launch launch;
  private final PrintStream err;
  private final List<GateClient> clients = new ArrayList<>();
  private final AtomicBoolean suspendAsked = new AtomicBoolean();
  private final Semaphore continued = new Semaphore(0);

  Supervisor(List<GateClient.Builder> described, Launch launch, PrintStream err) {
    this.described = described;
    this.launch = launch;
    this.err = err;
  }

  /** Returns the command's exit code. */
  int run() throws IOException {
    Runnable wake = Thread.currentThread()::interrupt;
    try (Signaller signaller = new Signaller()) {
      ProcessGroup group = new ProcessGroup(launch, signaller, wake);
      passSignalsTo(group, wake);
      while (group.exitCode().isEmpty()) {
        if (suspendAsked.getAndSet(false)) {
          // A stop takes hold a moment after it is sent, and in that moment nothing may be
          // acquired.
          continued.drainPermits();
          signaller.suspendThisProcess();
          continued.acquireUninterruptibly();
        }
        try {
          join();
          runUntilAskedToYield(group);
        } catch (InterruptedException woken) {
          // The loop finds out why.
        }
      }
      return group.exitCode().orElseThrow();
    }
  }

  private void join() throws InterruptedException {
    while (clients.size() < described.size()) {
      GateClient.Builder next = described.get(clients.size());
      try {
        clients.add(next.open());
      } catch (GpuOwnedException owned) {
        err.println("gpu-sched: waiting: " + owned.getMessage());
        clients.add(next.open(ChronoUnit.FOREVER.getDuration()));
      }
    }
  }

  private void runUntilAskedToYield(ProcessGroup group) throws IOException, InterruptedException {
    try (Permit permit = GpuGates.together(clients).acquire()) {
      CountDownLatch asked = new CountDownLatch(1);
      group.proceed();
      permit.onYield(asked::countDown);
      try {
        asked.await();
      } finally {
        group.pause();
      }
    } catch (GateException lostItsPlace) {
      // Leaving would let the command run on unwatched, so take a new place.
      clients.forEach(GateClient::close);
      clients.clear();
    }
  }

  private void passSignalsTo(ProcessGroup group, Runnable wake) {
    for (String signal : ENDING_SIGNALS) {
      Signals.handle(signal, number -> report(() -> group.askToEnd(signal, number)));
    }
    for (String signal : OTHER_SIGNALS) {
      Signals.handle(signal, number -> report(() -> group.forward(signal)));
    }
    Signals.handle("CONT", number -> continued.release());
    // Ctrl-Z reaches only this process, which must not stop with the command running or a permit.
    Signals.handle(
        "TSTP",
        number -> {
          suspendAsked.set(true);
          wake.run();
        });
  }

  private void report(Delivery delivery) {
    try {
      delivery.run();
    } catch (IOException | InterruptedException e) {
      err.println("gpu-sched: " + e.getMessage());
    }
  }

  private interface Delivery {
    void run() throws IOException, InterruptedException;
  }
}
