package io.gpusched.cli.gate;

import io.gpusched.core.gate.intercept.BypassCheck;
import io.gpusched.core.gate.intercept.InterceptDirectory;
import io.gpusched.core.gate.intercept.MemoryServer;
import io.gpusched.core.gate.intercept.WorkServer;
import io.gpusched.gate.GateClient;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds back a job's calls to the CUDA driver, and lets its processes run. Once one of them has got
 * around the library, it falls back to {@link Pausing}.
 */
final class Intercepting implements Enforcement {
  // Most programs load the driver as they start, so the looks for a bypass grow rarer with time.
  private static final long SHORTEST_LOOK_MILLIS = 10;
  private static final long LONGEST_LOOK_MILLIS = 1000;

  /** The exit codes of a command that could not be run or found. */
  private static final Set<Integer> NOT_RUN = Set.of(126, 127);

  private final InterceptDirectory directory;
  private final Runnable wake;
  private final MemoryServer memory;
  private final Pausing fallback = new Pausing();
  private volatile @Nullable WorkServer work;
  private boolean isLooking;
  private volatile boolean bypassed;

  /** Creates one that runs {@code wake} when a turn must end because it is to fall back. */
  Intercepting(InterceptDirectory directory, Runnable wake) throws IOException {
    this.directory = directory;
    this.wake = wake;
    memory = new MemoryServer(directory);
    work = directory.isRetired() ? null : new WorkServer(directory);
  }

  /** Says why the command is paused where it was to be intercepted. */
  static void sayFallingBack(String reason) {
    Messages.say(
        "cannot intercept: "
            + reason
            + ". The command is paused as a whole instead, and --memory-limit holds only for processes that are intercepted.");
  }

  @Override
  public void takeATurn(Job job, List<GateClient> clients, Runnable onArrival)
      throws IOException, InterruptedException {
    memory.leaseFrom(clients);
    WorkServer server = unlessBypassed();
    if (server == null) {
      fallback.takeATurn(job, clients, onArrival);
      return;
    }
    job.proceed();
    onArrival.run();
    if (!isLooking) {
      isLooking = true;
      Job.inBackground(() -> lookForBypass(job));
    }
    server.serve(clients);
  }

  @Override
  public boolean holdsBack(Job job) {
    WorkServer server = work;
    return server == null ? fallback.holdsBack(job) : server.isWaiting();
  }

  @Override
  public void standAside(Job job, Duration time) throws IOException, InterruptedException {
    WorkServer server = unlessBypassed();
    if (server == null) {
      fallback.standAside(job, time);
    } else {
      job.proceed();
      server.serveWithoutGate(time);
    }
  }

  @Override
  public void finish(Job job) throws IOException {
    if (job.isAlive()) {
      return;
    }
    Optional<String> missed = directory.reportedBypass();
    directory.delete();
    boolean ran = job.hasStarted() && !NOT_RUN.contains(job.exitCode().orElse(0));
    if (!ran || work == null || bypassed) {
      return;
    }
    if (missed.isPresent()) {
      Messages.say(missed.get() + ", so its GPU work was not held back");
    } else if (!work.wasUsed()) {
      Messages.say("no GPU work of the command came through --intercept, so none was held back");
    }
  }

  private @Nullable WorkServer unlessBypassed() throws IOException {
    if (bypassed && work != null) {
      work.retire();
      work = null;
    }
    return work;
  }

  private void lookForBypass(Job job) throws InterruptedException {
    BypassCheck check = new BypassCheck(directory);
    Optional<String> finding = Optional.empty();
    for (long pause = SHORTEST_LOOK_MILLIS;
        finding.isEmpty();
        pause = Math.min(pause + pause / 10, LONGEST_LOOK_MILLIS)) {
      Thread.sleep(check.hasSuspects() ? SHORTEST_LOOK_MILLIS : pause);
      finding = check.examine(job.processes());
    }
    if (job.exitCode().isPresent()) {
      return; // It was this process that deleted the files.
    }
    bypassed = true;
    sayFallingBack(finding.get());
    wake.run();
  }
}
