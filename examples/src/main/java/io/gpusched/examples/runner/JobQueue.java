package io.gpusched.examples.runner;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.SchedulerServices;
import io.gpusched.core.Schedulers;
import io.gpusched.device.DeviceSource;
import io.gpusched.io.json.SchedulerJson;
import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.service.Lease;
import io.gpusched.service.SchedulerService;
import io.gpusched.service.StopRequest;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Runs shell commands on one host's GPUs, and stops them for more urgent ones. It saves its state
 * before it acts, so another on the same folder goes on where a killed one stopped. Thread-safe.
 */
final class JobQueue implements AutoCloseable {
  /** The exit status of a job that was stopped for good, as a shell gives it for SIGTERM. */
  static final int STOPPED = 143;

  private static final SchedulerJson JSON = SchedulerJson.create();
  private static final Duration POLL = Duration.ofMillis(20);

  private final SchedulerService service;
  private final Path folder;
  private final Path stateFile;
  private final FileChannel lock;
  private final Duration grace;
  private final PrintStream out;
  private final AtomicLong jobs;
  private final List<CompletableFuture<Integer>> resumed = new ArrayList<>();
  private boolean closed;

  JobQueue(DeviceSource gpus, Path folder, Duration grace, PrintStream out) throws IOException {
    this.folder = Files.createDirectories(folder).toRealPath();
    this.grace = grace;
    this.out = out;
    stateFile = folder.resolve("state.json");
    lock =
        FileChannel.open(
            folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    if (lock.tryLock() == null) {
      throw new IOException("another runner is using " + folder);
    }
    try (DirectoryStream<Path> drafts = Files.newDirectoryStream(folder, ".state.json*.tmp")) {
      for (Path draft : drafts) {
        Files.delete(draft);
      }
    }
    Scheduler scheduler =
        Files.exists(stateFile)
            ? JSON.load(stateFile, Schedulers.builder())
            : Schedulers.builder().build();
    SavedState state = scheduler.state();
    jobs = new AtomicLong(scheduler.stats().submittedTotal());
    service = SchedulerServices.builder().resume(scheduler);
    service.follow("localhost", gpus);
    for (Allocation allocation : state.allocations()) {
      Lease lease = service.restore(allocation);
      resumed.add(
          CompletableFuture.completedFuture(lease)
              .thenComposeAsync(this::run, task -> new Thread(task).start())
              .whenComplete((status, failure) -> lease.close()));
    }
    state.pending().forEach(workload -> resumed.add(service.submit(workload, this::run)));
  }

  /** Returns the exit statuses to come of the jobs that the saved state had. */
  List<CompletableFuture<Integer>> resumed() {
    return List.copyOf(resumed);
  }

  /** Queues a job, and returns its exit status to come. Once it returns, a crash loses nothing. */
  CompletableFuture<Integer> add(ShellJob job) {
    Workload workload =
        Workload.builder("job-" + jobs.incrementAndGet())
            .priority(job.priority())
            .replica(job.request())
            .label("command", job.command())
            .label("attempt", "1")
            .build();
    Optional<Explanation> whyNot = service.preview(workload).whyNot();
    if (whyNot.isPresent() && whyNot.get().reason().equals(Reason.NEVER_FITS)) {
      throw new IllegalArgumentException(whyNot.get().message());
    }
    synchronized (this) {
      CompletableFuture<Integer> status = service.submit(workload, this::run);
      save();
      log(workload, "queued with priority " + job.priority());
      return status;
    }
  }

  /** Sees one attempt to its end. A job that was preempted, or lost its GPU, then starts afresh. */
  private CompletableFuture<Integer> run(Lease lease) {
    Workload workload = lease.allocation().workload();
    Attempt attempt = new Attempt(folder, lease.allocation().id());
    try {
      save();
      OptionalInt status = supervise(lease, attempt);
      CompletableFuture<Integer> outcome = end(lease, status);
      attempt.deleteFiles();
      return outcome;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException("interrupted while running " + workload.id(), e);
    }
  }

  /** Returns the exit status, or empty if the job was stopped. Its processes are then gone. */
  private OptionalInt supervise(Lease lease, Attempt attempt)
      throws IOException, InterruptedException {
    Workload workload = lease.allocation().workload();
    ProcessHandle process = attempt.find().orElse(null);
    if (process != null) {
      log(workload, "still runs on " + lease.assignment().gpuIds());
    } else if (attempt.status().isEmpty()) {
      if (lease.stopRequest().isPresent()) {
        return OptionalInt.empty();
      }
      Map<String, String> environment = new HashMap<>(lease.assignment().environment());
      environment.put("JOB_ATTEMPT", label(workload, "attempt"));
      log(workload, "starts on " + lease.assignment().gpuIds());
      process = attempt.start(label(workload, "command"), environment);
    }
    if (process != null) {
      watch(lease, attempt, process);
    }
    attempt.newLines(true).forEach(line -> log(workload, "| " + line));
    return attempt.status();
  }

  /** Shows a process's output until it ends or is stopped. */
  private void watch(Lease lease, Attempt attempt, ProcessHandle process)
      throws IOException, InterruptedException {
    Workload workload = lease.allocation().workload();
    try {
      while (ProcessTree.isRunning(process)) {
        attempt.newLines(false).forEach(line -> log(workload, "| " + line));
        Optional<StopRequest> stop = lease.stopRequest();
        if (stop.isPresent()) {

          log(workload, "stopping: " + stop.get().message());
          return;
        }
        Thread.sleep(POLL.toMillis());
      }

    } finally {
      // The lease is closed next, so no exception may leave the job running.
      ProcessTree.stop(process, grace);
    }
  }

  /** No state is saved between the release and the next submit, since the job would be missing. */
  private synchronized CompletableFuture<Integer> end(Lease lease, OptionalInt status) {
    Workload workload = lease.allocation().workload();
    status.ifPresent(code -> log(workload, "exited with " + code));
    lease.close();
    CompletableFuture<Integer> outcome;
    if (status.isPresent() || closed) {
      outcome = CompletableFuture.completedFuture(status.orElse(STOPPED));
    } else {
      String next = Integer.toString(Integer.parseInt(label(workload, "attempt")) + 1);
      outcome = service.submit(workload.toBuilder().label("attempt", next).build(), this::run);
    }
    save();
    return outcome;
  }

  /** Closing empties the service, so the last state before it is the one to go on from. */
  private synchronized void save() {
    try {
      if (!closed) {
        JSON.save(service.state(), stateFile);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String label(Workload workload, String key) {
    return requireNonNull(workload.labels().get(key));
  }

  private void log(Workload workload, String text) {
    out.println(workload.id() + " " + text);
  }

  /** Stops the jobs that run, and waits for them to be gone. They stay in the saved state. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
    }
    service.close();
    try (lock) {
      service.awaitTermination(grace.multipliedBy(2).plusSeconds(10));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
