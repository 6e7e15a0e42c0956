package io.gpusched.cli.gate;

import java.io.IOException;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The command and its children, from before the start to the exit. Thread-safe. */
final class ProcessGroup {
  /** How long a paused command runs to act on a signal that asks it to end. */
  private static final long GRACE_MILLIS = 2000;

  /** Shells report an end by a signal as this plus the signal's number. */
  private static final int SIGNALLED = 128;

  private final Launch launch;
  private final Signaller signaller;
  private final Runnable onExit;

  private @Nullable Process leader;
  private OptionalInt endedBeforeStart = OptionalInt.empty();
  private boolean paused;

  ProcessGroup(Launch launch, Signaller signaller, Runnable onExit) {
    this.launch = launch;
    this.signaller = signaller;
    this.onExit = onExit;
  }

  /** Returns the exit code, once there is one. */
  synchronized OptionalInt exitCode() {
    return leader == null || leader.isAlive()
        ? endedBeforeStart
        : OptionalInt.of(leader.exitValue());
  }

  /** Starts or resumes the command. */
  synchronized void proceed() throws IOException {
    if (leader == null && endedBeforeStart.isEmpty()) {
      leader = launch.start();
      signaller.aimAt(leader.pid());
      var unused = leader.onExit().thenRun(onExit);
    } else if (paused) {
      paused = false;
      signaller.send("CONT");
    }
  }

  synchronized void pause() throws IOException {
    if (isAlive()) {
      paused = true;
      signaller.send("STOP");
    }
  }

  /** Passes a signal on. A paused command gets it when it resumes. */
  synchronized void forward(String signal) throws IOException {
    if (isAlive()) {
      signaller.send(signal);
    }
  }

  /**
   * Passes on a signal that asks the command to end. One that has not started never will. One that
   * is paused could not even die of it, so it runs for a moment.
   */
  void askToEnd(String signal, int number) throws IOException, InterruptedException {
    synchronized (this) {
      if (leader == null) {
        endedBeforeStart = OptionalInt.of(SIGNALLED + number);
        onExit.run();
        return;
      }
      forward(signal);
      if (!paused) {
        return;
      }
      forward("CONT");
    }
    Thread.sleep(GRACE_MILLIS);
    synchronized (this) {
      if (paused) {
        pause();
      }
    }
  }

  private boolean isAlive() {
    return leader != null && leader.isAlive();
  }
}
