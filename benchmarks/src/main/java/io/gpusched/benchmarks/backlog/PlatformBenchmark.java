package io.gpusched.benchmarks.backlog;

import io.gpusched.benchmarks.Figures;
import io.gpusched.io.json.SchedulerJson;
import io.gpusched.request.Request;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.SavedState;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.Function;
import picocli.CommandLine.Command;

/** What saving, loading and listing cost as a full cluster and its backlog grow. */
@Command(name = "benchmarks/run platform", mixinStandardHelpOptions = true)
public final class PlatformBenchmark implements Callable<Integer> {
  private static final int SAMPLES = 5;
  private static final int PAGE_SAMPLES = 41;
  private static final int USERS = 200;

  private final Figures figures = new Figures(false);

  /** Runs the benchmark. */
  public static void main(String[] args) {
    Figures.run(new PlatformBenchmark(), args);
  }

  @Override
  public Integer call() throws IOException {
    Path file = Files.createTempFile("state", ".json");
    try {
      timeSaving(file, List.of(full(10_000, 10_000), full(100_000, 100_000)));
    } finally {
      Files.delete(file);
    }
    List<Scheduler> backlogs = List.of(full(8_000, 1_000), full(8_000, 100_000));
    figures.heading("A page of 50 on 1,000 full nodes, milliseconds");
    timePage("the first", backlogs, scheduler -> PendingQuery.all());
    timePage(
        "one user's first 5", backlogs, scheduler -> PendingQuery.all().ofUser("u7").page(0, 5));
    timePage(
        "the last",
        backlogs,
        scheduler -> PendingQuery.all().page(scheduler.stats().waiting() - 50, 50));
    timePage(
        "the first, with start times", backlogs, scheduler -> PendingQuery.all().withStartTimes());
    return 0;
  }

  /** The two sizes take turns, after a round to warm up. A load includes the first schedule(). */
  private void timeSaving(Path file, List<Scheduler> sizes) throws IOException {
    SchedulerJson json = SchedulerJson.create();
    double[][] take = new double[2][SAMPLES];
    double[][] save = new double[2][SAMPLES];
    double[][] load = new double[2][SAMPLES];
    for (int sample = -1; sample < SAMPLES; sample++) {
      for (int size = 0; size < 2; size++) {
        System.gc();
        long start = System.nanoTime();
        SavedState state = sizes.get(size).state();
        take[size][Math.max(0, sample)] = millisSince(start);
        json.save(state, file);
        save[size][Math.max(0, sample)] = millisSince(start);
        System.gc();
        start = System.nanoTime();
        Scheduler loaded = json.load(file, BusyCluster.builder());
        loaded.reconsider();
        BusyCluster.expectStarts(0, loaded.schedule());
        load[size][Math.max(0, sample)] = millisSince(start);
      }
    }
    figures.heading("10,000 running and 10,000 waiting, and ten times both, milliseconds");
    add("state()", take);
    add("state() and save", save);
    add("load", load);
    figures.add("megabytes", "the larger file, MB", (double) Files.size(file) / 1e6);
  }

  private void timePage(
      String name, List<Scheduler> backlogs, Function<Scheduler, PendingQuery> query) {
    double[][] millis = new double[2][PAGE_SAMPLES];
    for (int sample = -PAGE_SAMPLES; sample < PAGE_SAMPLES; sample++) {
      for (int size = 0; size < 2; size++) {
        long start = System.nanoTime();
        backlogs.get(size).pending(query.apply(backlogs.get(size)));
        millis[size][Math.max(0, sample)] = millisSince(start);
      }
    }
    add(name, millis);
  }

  private void add(String name, double[][] bySize) {
    double small = Figures.median(bySize[0]);
    double large = Figures.median(bySize[1]);
    figures.add(name + " small", name + ", small", small);
    figures.add(name + " large", name + ", large", large);
    figures.add(name + " ratio", name + ", large over small", large / small);
  }

  private static double millisSince(long nanos) {
    return (double) (System.nanoTime() - nanos) / 1e6;
  }

  /** Jobs of one GPU fill the nodes. Each waiter asks for its own amount of memory. */
  private static Scheduler full(int running, int waiting) {
    Scheduler scheduler = BusyCluster.builder().build();
    for (int n = 0; n < running / 8; n++) {
      scheduler.putNode(BusyCluster.node(n, "first"));
    }
    for (int n = 0; n < running + waiting; n++) {
      Request.Builder request = Request.builder().cpu("4").gpus(n < running ? 1 : 1 << (n % 3));
      scheduler.submit(
          Workload.builder("job-" + n)
              .queue("team" + n % USERS % 20)
              .user("u" + n % USERS)
              .timeLimit(Duration.ofMinutes(30 + n % 1000))
              .replica(request.memory((1_048_576 + Math.max(0, n - running)) + "Ki").build())
              .build());
      if (n == running - 1) {
        BusyCluster.expectStarts(running, scheduler.schedule());
      }
    }
    BusyCluster.expectStarts(0, scheduler.schedule());
    return scheduler;
  }
}
