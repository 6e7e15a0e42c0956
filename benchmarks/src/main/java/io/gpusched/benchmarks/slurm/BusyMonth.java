package io.gpusched.benchmarks.slurm;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/**
 * Makes up a month on 128 GPU nodes and 16 CPU nodes, and writes it as Slurm would print it. The
 * jobs ask for a given multiple of the time that each partition has.
 */
final class BusyMonth {
  private static final long MONTH_SECONDS = Duration.ofDays(30).toSeconds();
  private static final long LONGEST_SECONDS = Duration.ofDays(2).toSeconds();
  private static final LocalDateTime FIRST_DAY = LocalDateTime.of(2026, 4, 1, 0, 0);
  private static final int GPUS_PER_NODE = 8;
  private static final int CPUS_PER_GPU = 12;
  private static final int GIB_PER_GPU = 96;
  private static final int USERS = 400;
  private static final int ACCOUNTS = 40;

  /** Nodes of one kind. A CPU node is counted in eighths too, which stand for no GPU. */
  private record Partition(String name, String model, int nodes) {}

  private static final List<Partition> PARTITIONS =
      List.of(
          new Partition("h100", "h100", 64),
          new Partition("a100", "a100", 48),
          new Partition("l40s", "l40s", 16),
          new Partition("cpu", "", 16));

  /** A job, whose length is relative until its partition's load is known. */
  private record Job(
      String id,
      int user,
      Partition partition,
      long submit,
      int nodes,
      int eighths,
      double length) {}

  private final Random random = new Random(1);
  private final List<Job> jobs = new ArrayList<>();
  private final Map<Partition, Double> secondsPerLength = new HashMap<>();

  /** For each partition, node and eighth, when the made-up record has it free. */
  private final Map<Partition, long[][]> freeAt = new HashMap<>();

  BusyMonth(int count, double load) {
    while (jobs.size() < count) {
      addSubmission(count - jobs.size());
    }
    jobs.sort(Comparator.comparingLong(Job::submit));
    for (Partition partition : PARTITIONS) {
      double work =
          jobs.stream()
              .filter(job -> job.partition.equals(partition))
              .mapToDouble(job -> job.nodes * job.eighths * job.length)
              .sum();
      secondsPerLength.put(
          partition, load * partition.nodes * GPUS_PER_NODE * MONTH_SECONDS / work);
      freeAt.put(partition, new long[partition.nodes][GPUS_PER_NODE]);
    }
  }

  private void addSubmission(int most) {
    int id = 100_000 + jobs.size();
    // Squaring makes a few users submit most of the work.
    int user = (int) (USERS * Math.pow(random.nextDouble(), 2));
    int place = random.nextInt(144);
    Partition partition = PARTITIONS.get(place < 64 ? 0 : place < 112 ? 1 : place < 128 ? 2 : 3);
    long submit = random.nextLong(MONTH_SECONDS);
    int kind = random.nextInt(100);
    int nodes = kind < 3 ? 2 << random.nextInt(3) : 1;
    int eighths = kind < 13 ? 8 : kind < 23 ? 4 : kind < 38 ? 2 : 1;
    int tasks = kind < 98 ? 1 : Math.min(most, 5 + random.nextInt(40));
    for (int task = 0; task < tasks; task++) {
      double length = Math.min(30, Math.exp(1.4 * random.nextGaussian()));
      jobs.add(
          new Job(
              tasks == 1 ? "" + id : id + "_" + task,
              user,
              partition,
              submit,
              nodes,
              eighths,
              length));
    }
  }

  /** Writes the nodes as {@code scontrol show nodes} does, with the fields that matter. */
  void writeNodes(Path file) throws IOException {
    try (Writer out = Files.newBufferedWriter(file)) {
      for (Partition partition : PARTITIONS) {
        for (int node = 0; node < partition.nodes; node++) {
          out.write(
              "NodeName=%s-%02d%n   CPUTot=%d%n   Gres=%s%n   RealMemory=%d%n   State=MIXED%n   Partitions=%s%n%n"
                  .formatted(
                      partition.name,
                      node,
                      GPUS_PER_NODE * CPUS_PER_GPU,
                      partition.model.isEmpty() ? "(null)" : "gpu:" + partition.model + ":8(S:0-1)",
                      GPUS_PER_NODE * GIB_PER_GPU * 1024,
                      partition.name));
        }
      }
    }
  }

  /** Writes the jobs as {@code sacct --parsable2} does, each with its batch step. */
  void writeJobs(Path file) throws IOException {
    try (Writer out = Files.newBufferedWriter(file)) {
      out.write(
          "JobID|User|Account|Partition|Submit|Eligible|Start|End|Elapsed|Timelimit|State|NodeList|ReqTRES|AllocTRES\n");
      for (Job job : jobs) {
        long seconds =
            Math.min(
                LONGEST_SECONDS,
                1 + (long) (job.length * requireNonNull(secondsPerLength.get(job.partition))));
        long limit =
            Math.min(LONGEST_SECONDS, 3600 * (1 + seconds * (1 + random.nextInt(4)) / 3600));
        long[][] free = requireNonNull(freeAt.get(job.partition));
        List<Integer> nodes = soonestFree(free, job);
        long start =
            nodes.stream()
                .mapToLong(node -> free[node][job.eighths - 1])
                .reduce(job.submit, Math::max);
        for (int node : nodes) {
          Arrays.fill(free[node], 0, job.eighths, start + seconds);
          Arrays.sort(free[node]);
        }
        String tres = tres(job);
        String rest =
            String.join(
                "|",
                "u%03d".formatted(job.user),
                "team%02d".formatted(job.user % ACCOUNTS),
                job.partition.name,
                date(job.submit),
                date(job.submit),
                date(start),
                date(start + seconds),
                length(seconds),
                length(limit),
                "COMPLETED",
                nodes.stream()
                    .sorted()
                    .map("%02d"::formatted)
                    .collect(joining(",", job.partition.name + "-[", "]")),
                tres,
                tres);
        out.write(job.id + "|" + rest + "\n" + job.id + ".batch|" + rest + "\n");
      }
    }
  }

  /** The recorded starts only have to be possible, so each job takes what is free first. */
  private static List<Integer> soonestFree(long[][] free, Job job) {
    return IntStream.range(0, free.length)
        .boxed()
        .sorted(Comparator.comparingLong(node -> free[node][job.eighths - 1]))
        .limit(job.nodes)
        .toList();
  }

  /** Cores and memory vary with the user, so that the jobs have many shapes. */
  private static String tres(Job job) {
    int units = job.nodes * job.eighths;
    String gpus =
        job.partition.model.isEmpty()
            ? ""
            : "gres/gpu:%s=%d,gres/gpu=%d,".formatted(job.partition.model, units, units);
    int cpus = job.partition.model.isEmpty() ? CPUS_PER_GPU : 4 + job.user % 9;
    return "cpu=%d,%smem=%dG,node=%d"
        .formatted(units * cpus, gpus, units * 16 * (1 + job.user / 9 % 6), job.nodes);
  }

  private static String date(long seconds) {
    return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format(FIRST_DAY.plusSeconds(seconds));
  }

  private static String length(long seconds) {
    Duration time = Duration.ofSeconds(seconds);
    return (time.toDays() > 0 ? time.toDays() + "-" : "")
        + "%02d:%02d:%02d"
            .formatted(time.toHoursPart(), time.toMinutesPart(), time.toSecondsPart());
  }
}
