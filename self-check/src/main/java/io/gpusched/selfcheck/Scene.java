package io.gpusched.selfcheck;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * An unmodified server and an unmodified training job on one GPU, both played by scene.c. The
 * self-check runs it on a real GPU, and the benchmark on a simulated one.
 *
 * @param api "driver", or the path of CUDA's runtime
 * @param run the command line of {@code gpu-sched run}, with its GPU and gate directory
 */
public record Scene(Path program, String api, List<String> run, Map<String, String> environment) {
  /** As in scene.c. */
  public static final int KERNELS_IN_A_REQUEST = 10;

  private static final int KERNELS_IN_A_STEP = 21;

  /** A request or a step of training, in the nanoseconds of {@link System#nanoTime}. */
  public record Span(long began, long ended, boolean isWrong) {}

  /** How much each side asks of the GPU. A kernel's length is given in its steps. */
  public record Load(int onlineSteps, int requests, int pauseMillis, int batchSteps) {}

  /** What the two sides did. */
  public record Outcome(List<Span> requests, List<Span> steps) {
    /** Returns a percentile of the requests' latencies, in milliseconds. */
    public double latency(int percentile) {
      long[] nanos =
          requests.stream().mapToLong(span -> span.ended - span.began).sorted().toArray();
      return (double) nanos[Math.max(0, nanos.length * percentile / 100 - 1)] / 1e6;
    }

    /** Returns the time from the first request to the end of the last, in milliseconds. */
    public double millis() {
      return (double) (requests.get(requests.size() - 1).ended - requests.get(0).began) / 1e6;
    }

    /** Returns how many batch kernels ended in that time. */
    public long batchKernels() {
      long from = requests.get(0).began;
      long until = requests.get(requests.size() - 1).ended;
      return KERNELS_IN_A_STEP
          * steps.stream().filter(step -> step.ended > from && step.ended <= until).count();
    }

    public long wrongAnswers() {
      return Stream.concat(requests.stream(), steps.stream()).filter(Span::isWrong).count();
    }
  }

  public Outcome alone(Load load) throws IOException {
    return new Outcome(serve(List.of(), load), List.of());
  }

  public Outcome ungated(Load load) throws IOException {
    return together(List.of(), List.of(), load);
  }

  public Outcome gated(Load load, String... serverOptions) throws IOException {
    String[] options =
        Stream.concat(Stream.of("--priority", "10"), Stream.of(serverOptions))
            .toArray(String[]::new);
    return together(intercepted(options), intercepted(), load);
  }

  /** Returns the words to put before a program so that it is intercepted. */
  public List<String> intercepted(String... options) {
    return Stream.of(run, List.of("--intercept"), List.of(options), List.of("--"))
        .flatMap(List::stream)
        .toList();
  }

  /** Runs a role to its end, and returns its lines of numbers. */
  public List<long[]> play(List<String> prefix, Object... role) throws IOException {
    return readAll(start(prefix, role));
  }

  /** Starts a role. It is ended after five minutes, in case it hangs. */
  public Process start(List<String> prefix, Object... role) throws IOException {
    List<String> words = new ArrayList<>(prefix);
    words.addAll(List.of(program.toString(), api, ptx()));
    Stream.of(role).map(Object::toString).forEach(words::add);
    ProcessBuilder builder =
        new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT);
    builder.environment().putAll(environment);
    Process process = builder.start();
    CompletableFuture.delayedExecutor(5, TimeUnit.MINUTES).execute(process::destroy);
    return process;
  }

  private Outcome together(List<String> high, List<String> low, Load load) throws IOException {
    Process batch = start(low, "batch", load.batchSteps);
    List<Span> requests;
    CompletableFuture<List<long[]>> steps;
    try (OutputStream keepsItGoing = batch.getOutputStream()) {
      numbers(String.valueOf(batch.inputReader(US_ASCII).readLine()));
      steps = CompletableFuture.supplyAsync(() -> readAll(batch));
      requests = serve(high, load);
    }
    return new Outcome(requests, spans(steps.join()));
  }

  private List<Span> serve(List<String> prefix, Load load) throws IOException {
    return spans(play(prefix, "online", load.onlineSteps, load.requests, load.pauseMillis));
  }

  private static List<long[]> readAll(Process process) {
    List<long[]> lines = process.inputReader(US_ASCII).lines().map(Scene::numbers).toList();
    int code = process.onExit().join().exitValue();
    if (code != 0) {
      throw new IllegalStateException("the scene's program ended with code " + code);
    }
    return lines;
  }

  /** Returns the kernel's source. */
  static String ptx() throws IOException {
    try (InputStream ptx = requireNonNull(Scene.class.getResourceAsStream("churn.ptx"))) {
      return new String(ptx.readAllBytes(), US_ASCII);
    }
  }

  private static long[] numbers(String line) {
    if (!line.matches("[\\d ]+")) {
      throw new IllegalStateException(line);
    }
    return Stream.of(line.split(" ")).mapToLong(Long::parseLong).toArray();
  }

  private static List<Span> spans(List<long[]> lines) {
    return lines.stream().map(line -> new Span(line[0], line[1], line[2] != 0)).toList();
  }
}
