package io.gpusched.cli.gate;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.core.gate.process.Daemons;
import io.gpusched.core.gate.process.ProcessTree;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A command with all its descendants, from before its start to the end of the last. Thread-safe.
 */
final class Job {
  /** How often processes that are not this one's children are looked at, to see if they live. */
  private static final long LOOK_MILLIS = 100;

  /** Shells report an end by a signal as this plus the signal's number. */
  private static final int SIGNALLED = 128;

  private final Successor successor;
  private final Runnable wake;
  private final Guardian guardian;
  private final ProcessTree tree;
  private final Set<Long> unstoppable = new HashSet<>();
  private @Nullable Launch launch;
  private @Nullable Process leader;
  private boolean started;
  private boolean paused;
  private OptionalInt exitCode = OptionalInt.empty();

  /** Runs {@code wake} when the job has ended, or must be paused again if it was. */
  Job(Successor successor, Runnable wake) throws IOException {
    this.successor = successor;
    this.wake = wake;
    guardian = new Guardian(successor, wake);
    tree = new ProcessTree(successor.mark());
  }

  /** Makes it a command that starts when it may first proceed. */
  synchronized void prepare(Launch command) {
    launch = command;
  }

  /** Makes it the processes that another has left, paused or not. */
  synchronized void adopt() throws IOException {
    tree.discover();
    started = true;
    paused = true;
    guardian.arm(OptionalLong.empty());
    inBackground(
        () -> {
          while (isAlive()) {
            Thread.sleep(LOOK_MILLIS);
          }
          finish(0);
        });
  }

  /**
   * Returns the exit code, once there is one and nothing is left for this process to look after.
   */
  synchronized OptionalInt exitCode() {
    return exitCode;
  }

  synchronized boolean hasStarted() {
    return started;
  }

  /** Starts or resumes it. */
  synchronized void proceed() throws IOException {
    if (!started && exitCode.isEmpty()) {
      Process first = requireNonNull(launch).start(successor.mark());
      leader = first;
      started = true;
      tree.add(first.pid());
      guardian.arm(OptionalLong.of(first.pid()));
      inBackground(() -> awaitLeader(first));
    } else if (paused) {
      paused = false;
      // Children go first, since a shell would take a stopped child for a suspended job.
      guardian.resume(Lists.reverse(withGroup(tree.known())));
    }
  }

  synchronized void pause() throws IOException {
    if (started && exitCode.isEmpty()) {
      paused = true;
      guardian.renew();
      stop(withGroup(tree.known()));
      // What has not yet been stopped may start more.
      for (List<Long> more = tree.discover(); !more.isEmpty(); more = tree.discover()) {
        stop(more);
        if (unstoppable.containsAll(more)) {
          break;
        }
      }
    }
  }

  private void stop(List<Long> targets) throws IOException {
    if (guardian.stop(targets)) {
      return;
    }
    for (long pid : targets) {
      boolean refuses = pid > 0 && !unstoppable.contains(pid) && !guardian.maySignal(pid);
      if (refuses && tree.known().contains(pid)) {
        if (unstoppable.isEmpty()) {
          Messages.say(
              "process "
                  + pid
                  + " is another user's and cannot be paused, so it runs on beside higher work");
        }
        unstoppable.add(pid);
      }
    }
  }

  /** Passes a signal on. A paused command gets it when it resumes. */
  synchronized void forward(String signal) throws IOException {
    if (leader != null && leader.isAlive()) {
      guardian.send(signal, List.of(-leader.pid()));
    } else if (started) {
      guardian.send(signal, processes());
    }
  }

  /** Sends this process a stop. It may return before the stop has taken hold. */
  void suspendThisProcess() throws IOException {
    guardian.send("STOP", List.of(ProcessHandle.current().pid()));
  }

  /** Passes on a signal that asks the command to end. One that has not started never will. */
  synchronized void askToEnd(String signal, int number) throws IOException {
    if (started) {
      forward(signal);
    } else {
      finish(SIGNALLED + number);
    }
  }

  synchronized boolean isPaused() {
    return paused;
  }

  private List<Long> withGroup(List<Long> pids) {
    return leader == null || !leader.isAlive()
        ? pids
        : Stream.concat(Stream.of(-leader.pid()), pids.stream()).toList();
  }

  private void awaitLeader(Process first) throws IOException, InterruptedException {
    int code = first.waitFor();
    if (isAlive() && handsOver(startSuccessor())) {
      Messages.say("the command has left processes behind, which stay under the gate");
    }
    finish(code);
  }

  private InputStream startSuccessor() {
    try {
      return successor.startHelper(successor.command()).getInputStream();
    } catch (IOException e) {
      // This process then stays until the last child has ended.
      return InputStream.nullInputStream();
    }
  }

  /** Waits until a successor has written to a stream, and returns false if the job ends first. */
  private boolean handsOver(InputStream ready) throws IOException, InterruptedException {
    while (isAlive()) {
      if (ready.available() > 0) {
        return true;
      }
      Thread.sleep(LOOK_MILLIS);
    }
    return false;
  }

  /** Returns whether any of its processes lives. */
  synchronized boolean isAlive() {
    return tree.isAlive();
  }

  synchronized List<Long> processes() {
    tree.discover();
    return tree.known();
  }

  private synchronized void finish(int code) {
    exitCode = OptionalInt.of(code);
    guardian.dismiss();
    wake.run();
  }

  static void inBackground(Messages.Action action) {
    Daemons.start("gpu-sched-job", () -> Messages.sayIfItFails(action));
  }
}
