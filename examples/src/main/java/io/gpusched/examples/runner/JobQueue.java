package io.gpusched.examples.runner;

import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.device.DeviceSource;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.service.Lease;
import io.gpusched.service.SchedulerService;
import io.gpusched.service.StopRequest;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs shell commands on one host's GPUs, and stops them for more urgent ones. Thread-safe. */
final class JobQueue implements AutoCloseable {
  /** The exit status of a job that was stopped for good, as a shell gives it for SIGTERM. */
  static final int STOPPED = 143;

  private final SchedulerService service;
  private final Duration grace;
  private final PrintStream out;
  private final AtomicInteger jobs = new AtomicInteger();

  JobQueue(DeviceSource gpus, Duration grace, PrintStream out) {
    this.grace = grace;
    this.out = out;
    service = SchedulerServices.start(Schedulers.builder().build());
    service.follow("localhost", gpus);
  }

  /** Queues a job, and returns its exit status to come. */
  CompletableFuture<Integer> add(ShellJob job) {
    Workload workload =
        Workload.builder("job-" + jobs.incrementAndGet())
            .priority(job.priority())
            .replica(job.request())
            .build();
    Optional<Explanation> whyNot = service.preview(workload).whyNot();
    if (whyNot.isPresent() && whyNot.get().reason().equals(Reason.NEVER_FITS)) {
      throw new IllegalArgumentException(whyNot.get().message());
    }
    log(workload, "queued with priority " + job.priority());
    return attempt(workload, job.command(), 1);
  }

  /** A job that was preempted, or lost its GPU, goes back in the queue and starts afresh. */
  private CompletableFuture<Integer> attempt(Workload workload, String command, int attempt) {
    return service
        .submit(workload, lease -> CompletableFuture.completedStage(run(lease, command, attempt)))
        .thenCompose(
            status ->
                status.isPresent()
                    ? CompletableFuture.completedStage(status.getAsInt())
                    : attempt(workload, command, attempt + 1));
  }

  /** Returns the exit status, or empty if the job is to run again. Its processes are then gone. */
  private OptionalInt run(Lease lease, String command, int attempt) {
    Workload workload = lease.allocation().workload();
    ProcessBuilder builder = new ProcessBuilder("sh", "-c", command).redirectErrorStream(true);
    builder.environment().putAll(lease.assignment().environment());
    builder.environment().put("JOB_ATTEMPT", Integer.toString(attempt));
    try {
      log(workload, "starts on " + lease.assignment().gpuIds());
      Process process = builder.start();
      try {
        return supervise(lease, process);
      } finally {
        // The lease is closed next, so no exception may leave the job running.
        ProcessTree.stop(process.toHandle(), grace);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while running " + workload.id(), e);
    }
  }

  private OptionalInt supervise(Lease lease, Process process)
      throws IOException, InterruptedException {
    Workload workload = lease.allocation().workload();
    process.getOutputStream().close();
    Thread output =
        new Thread(() -> process.inputReader().lines().forEach(line -> log(workload, "| " + line)));
    output.setDaemon(true);
    output.start();

    CompletableFuture<StopRequest> stop = new CompletableFuture<>();
    lease.onStopRequest(stop::complete);
    CompletableFuture.anyOf(process.onExit(), stop).join();
    boolean stopped = process.isAlive();
    if (stopped) {
      log(workload, "stopping: " + stop.join().message());
      ProcessTree.stop(process.toHandle(), grace);
    }
    int status = process.waitFor();
    output.join(grace.toMillis());
    if (stopped) {
      boolean forGood = stop.join().cause().equals(StopRequest.Cause.SERVICE_CLOSED);
      return forGood ? OptionalInt.of(STOPPED) : OptionalInt.empty();
    }
    log(workload, "exited with " + status);
    return OptionalInt.of(status);
  }

  private void log(Workload workload, String text) {
    out.println(workload.id() + " " + text);
  }

  /** Drops the jobs that wait, stops those that run, and waits for them to be gone. */
  @Override
  public void close() {
    service.close();
    try {
      service.awaitTermination(grace.multipliedBy(2).plusSeconds(10));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
