package io.gpusched.examples.runner;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSource;
import io.gpusched.io.BadInputException;
import io.gpusched.nvml.Nvml;
import io.gpusched.request.Request;
import io.gpusched.testkit.FakeDeviceSource;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.Reader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.stream.Stream;

/**
 * Queues shell commands with priorities on this host's GPUs, or on fake ones if it has none. The
 * argument is a file of {@link ShellJob} lines, or {@code -} to take lines from standard input as
 * they come. With no argument it gives a short demonstration. After {@code --state FOLDER} it keeps
 * its queue there, and goes on with any that it finds.
 */
public final class JobRunner {
  private static final Duration GRACE = Duration.ofSeconds(10);

  private JobRunner() {}

  public static void main(String[] arguments) throws InterruptedException {
    boolean keepsState = arguments.length > 1 && arguments[0].equals("--state");
    List<String> args = List.of(arguments).subList(keepsState ? 2 : 0, arguments.length);
    if (args.size() > 1 || (args.size() == 1 && args.get(0).startsWith("--"))) {
      System.err.println(
          "usage: runner [--state FOLDER] [FILE | -], where each line is PRIORITY GPUS COMMAND");
      System.exit(2);
    }
    boolean demonstrates = arguments.length == 0;
    PrintStream out = System.out;
    int status;
    try (DeviceSource gpus = openGpus(demonstrates);
        JobQueue queue =
            new JobQueue(
                gpus, keepsState ? Path.of(arguments[1]) : temporaryFolder(), GRACE, out)) {
      Runtime.getRuntime().addShutdownHook(new Thread(queue::close));
      status =
          demonstrates
              ? demonstrate(queue, idleGpus(gpus))
              : runAll(
                  queue,
                  args.isEmpty() ? new BufferedReader(Reader.nullReader()) : read(args.get(0)),
                  System.err);
    } catch (IOException | BadInputException e) {
      System.err.println("cannot read the jobs: " + e);
      status = 2;
    }
    System.exit(status);
  }

  private static Path temporaryFolder() throws IOException {
    Path folder = Files.createTempDirectory("runner");
    Stream.of("", "lock", "state.json")
        .forEach(name -> folder.resolve(name).toFile().deleteOnExit());
    return folder;
  }

  private static BufferedReader read(String file) throws IOException {
    return file.equals("-")
        ? new BufferedReader(new InputStreamReader(System.in, UTF_8))
        : Files.newBufferedReader(Path.of(file));
  }

  /** A demonstration must end by itself, so it does not wait for GPUs that others are using. */
  private static DeviceSource openGpus(boolean mustBeIdle) {
    String lack;
    try {
      DeviceSource real = Nvml.open();
      if (mustBeIdle ? idleGpus(real) > 0 : !real.snapshot().devices().isEmpty()) {
        return real;
      }
      real.close();
      lack = "no GPU is free";
    } catch (DeviceException e) {
      lack = e.getMessage();
    }
    System.out.println("Using two fake GPUs: " + lack);
    return FakeDeviceSource.of(2, "H100", "80Gi");
  }

  private static int idleGpus(DeviceSource gpus) {
    Stream<Gpu> idle =
        gpus.node("localhost").gpus().stream()
            .filter(gpu -> gpu.isHealthy() && !gpu.isUsedOutside())
            .filter(gpu -> gpu.computeMode() != ComputeMode.PROHIBITED);
    return (int) idle.count();
  }

  /** A long job takes every GPU, is stopped for an urgent one, and then runs again. */
  private static int demonstrate(JobQueue queue, int gpus) throws InterruptedException {
    String training = "echo training on $CUDA_VISIBLE_DEVICES; [ $JOB_ATTEMPT -gt 1 ] || sleep 60";
    CompletableFuture<Integer> low = queue.add(new ShellJob(1, Request.gpus(gpus), training));
    Thread.sleep(500);
    CompletableFuture<Integer> high =
        queue.add(new ShellJob(9, Request.gpus(1), "echo urgent on $CUDA_VISIBLE_DEVICES"));
    return Math.max(low.join(), high.join());
  }

  /** Returns 0 if every job succeeded, 1 if one failed, and 2 if a line was refused. */
  static int runAll(JobQueue queue, BufferedReader lines, PrintStream errors) throws IOException {
    List<CompletableFuture<Integer>> jobs = new ArrayList<>(queue.resumed());
    int status = 0;
    try (lines) {
      int number = 1;
      for (String line = lines.readLine(); line != null; line = lines.readLine(), number++) {
        try {
          if (!line.isBlank() && !line.strip().startsWith("#")) {
            jobs.add(queue.add(ShellJob.parse(line)));
          }
        } catch (IllegalArgumentException e) {
          errors.println("line " + number + ": " + e.getMessage());
          status = 2;
        }
      }
    }
    for (CompletableFuture<Integer> job : jobs) {
      try {
        status = Math.max(status, job.join() == 0 ? 0 : 1);
      } catch (CompletionException e) {
        errors.println("a job did not run: " + e.getMessage());
        status = Math.max(status, 1);
      }
    }
    return status;
  }
}
