package io.gpusched.io.slurm;

import io.gpusched.io.check.ClusterSize;
import io.gpusched.io.text.Durations;
import io.gpusched.io.text.Names;
import io.gpusched.trace.TraceJob;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/** Gathers the runs in sacct's rows, and makes a job to replay of each. */
final class JobRuns {
  /** A job that the database has as running this long past its limit has lost its end. */
  private static final Duration RUNAWAY = Duration.ofDays(7);

  private static final Duration CLOCK_CHANGE = Duration.ofHours(1);

  /** Slurm allows a heterogeneous job no more than this. */
  private static final int MAX_COMPONENTS = 128;

  private record Key(String id, Instant start) {}

  private final Accounts accounts;
  private final JobShapes shapes;
  private final SkippedRows skipped;
  private final Remarks remarks;
  private final Map<Key, JobRun> runs = new LinkedHashMap<>();
  private Instant last = Instant.MIN;
  private @Nullable String cluster;

  JobRuns(Accounts accounts, JobShapes shapes, SkippedRows skipped, Remarks remarks) {
    this.accounts = accounts;
    this.shapes = shapes;
    this.skipped = skipped;
    this.remarks = remarks;
  }

  void add(SacctRow row) {
    SacctField idField = row.has(SacctField.JOB_ID) ? SacctField.JOB_ID : SacctField.JOB_ID_RAW;
    String id = row.text(idField);
    if (!idField.fits(id)) {
      throw row.place(idField).fault(Names.quote(id) + " is not a job id such as 17, 17_3 or 17+1");
    }
    // A range of array tasks that sacct cut short ends in dots too.
    if (id.contains(".") && !id.contains("[")) {
      skipped.add(SkippedRows.Cause.JOB_STEP);
      return;
    }
    requireOneCluster(row);
    Optional<Instant> start = time(row, SacctField.START);
    Optional<Instant> end = time(row, SacctField.END);
    String state = row.text(SacctField.STATE).toUpperCase(Locale.ROOT);
    if (start.isEmpty() || state.equals("PENDING") || id.contains("[") || gotNothing(row)) {
      boolean waits = state.isEmpty() ? end.isEmpty() : state.equals("PENDING");
      skipped.add(
          waits ? SkippedRows.Cause.STILL_PENDING : SkippedRows.Cause.ENDED_BEFORE_STARTING);
      return;
    }
    add(row, id, start.get(), end);
  }

  private void add(SacctRow row, String id, Instant start, Optional<Instant> end) {
    Optional<Duration> elapsed = elapsed(row, id, start, end);
    Optional<Duration> limit =
        row.read(
            row.has(SacctField.TIME_LIMIT) ? SacctField.TIME_LIMIT : SacctField.TIME_LIMIT_RAW,
            SlurmTimes::limit);
    boolean isRunning =
        row.has(SacctField.END) ? end.isEmpty() : row.text(SacctField.STATE).equals("RUNNING");
    if (isRunning
        && elapsed.isPresent()
        && limit.filter(given -> elapsed.get().compareTo(given.plus(RUNAWAY)) > 0).isPresent()) {
      skipped.add(SkippedRows.Cause.RUNAWAY_JOB);
      return;
    }
    Instant arrival = arrival(row, start);
    Optional<JobShape> shape = shapes.of(row, id);
    if (shape.isEmpty()) {
      return;
    }
    if (isRunning) {
      remarks.add("jobs still running, which are replayed for as long as they had run", id);
    }
    if (start.isBefore(arrival)) {
      remarks.add("jobs that start before they were submitted, and so have no recorded wait", id);
    }
    JobRun run =
        new JobRun(
            row.place(SacctField.JOB_ID),
            id,
            row.text(SacctField.USER),
            accounts.queueOf(row),
            arrival,
            start,
            elapsed,
            limit,
            shape.get());
    JobRun earlier = runs.put(new Key(id, start), run);
    if (earlier != null) {
      // Of two exports that overlap, the later one saw more of the run.
      if (earlier.elapsed().orElse(Duration.ZERO).compareTo(elapsed.orElse(Duration.ZERO)) > 0) {
        runs.put(new Key(id, start), earlier);
      }
      skipped.add(SkippedRows.Cause.LISTED_TWICE);
    }
    if (runs.size() > ClusterSize.MAX_WORKLOADS) {
      throw run.place().fault("past the limit of 2,000,000 jobs");
    }
  }

  /** Older versions give a job that was cancelled while it waited a start, equal to its end. */
  private static boolean gotNothing(SacctRow row) {
    return row.text(SacctField.NODE_LIST).equalsIgnoreCase("None assigned")
        || (row.has(SacctField.ALLOC_TRES) && row.text(SacctField.ALLOC_TRES).isEmpty());
  }

  private void requireOneCluster(SacctRow row) {
    String name = row.text(SacctField.CLUSTER);
    if (cluster != null && !cluster.equals(name)) {
      throw row.place(SacctField.CLUSTER)
          .fault(
              "the jobs are of %s and of %s. Choose one with sacct --clusters"
                  .formatted(Names.quote(cluster), Names.quote(name)));
    }
    cluster = name;
  }

  /** A hold, a dependency, a begin time or an array's throttle is no wait for the scheduler. */
  private Instant arrival(SacctRow row, Instant start) {
    Optional<Instant> submit = time(row, SacctField.SUBMIT);
    return time(row, SacctField.ELIGIBLE)
        .filter(
            eligible ->
                submit.isEmpty() || (eligible.isAfter(submit.get()) && !eligible.isAfter(start)))
        .or(() -> submit)
        .orElseThrow(
            () -> row.place(SacctField.SUBMIT).fault("the job started, but has no submit time"));
  }

  /** Elapsed is preferred, since it leaves out suspensions and changes of the clock. */
  private Optional<Duration> elapsed(
      SacctRow row, String id, Instant start, Optional<Instant> end) {
    Optional<Duration> span = end.map(time -> Duration.between(start, time));
    SacctField field = row.has(SacctField.ELAPSED) ? SacctField.ELAPSED : SacctField.ELAPSED_RAW;
    if (row.text(field).isEmpty() || row.text(field).equals("INVALID")) {
      if (span.filter(Duration::isNegative).isPresent()) {
        throw row.place(SacctField.END)
            .fault("the job ends before it starts. Run: " + SacctTable.COMMAND);
      }
      if (!row.has(SacctField.END)) {
        throw row.place(field).fault("the job started, but has no length");
      }
      return span;
    }
    Duration elapsed = row.read(field, SlurmTimes::length);
    if (span.filter(time -> time.minus(elapsed).abs().equals(CLOCK_CHANGE)).isPresent()) {
      remarks.add("jobs that ran while the clocks changed, which sacct avoids with TZ=UTC", id);
    }
    return Optional.of(elapsed);
  }

  private Optional<Instant> time(SacctRow row, SacctField field) {
    Optional<Instant> time = row.read(field, SlurmTimes::instant);
    // A pending job's start and eligible time may lie in the future.
    if (field == SacctField.END || field == SacctField.SUBMIT) {
      time.filter(last::isBefore).ifPresent(later -> last = later);
    }
    return time;
  }

  /** Returns the jobs in order of arrival. A job's second run is named as in {@code 17#2}. */
  List<TraceJob> jobs(SlurmCluster nodes) {
    accounts.requireAllFound();
    Overcommitment.find(runs.values(), nodes, remarks);
    List<JobRun> sorted = new ArrayList<>(withComponentsJoined());
    sorted.sort(Comparator.comparing(JobRun::arrival));
    Instant end =
        sorted.stream()
            .map(JobRun::start)
            .reduce(last, BinaryOperator.maxBy(Comparator.naturalOrder()));
    Map<String, Integer> runsById = new HashMap<>();
    List<TraceJob> jobs = new ArrayList<>();
    for (JobRun run : sorted) {
      Instant zero = sorted.get(0).arrival();
      if (Duration.between(zero, run.arrival()).compareTo(Durations.LONGEST) > 0) {
        throw run.place().fault("the job comes more than 100 years after the first, of " + zero);
      }
      int number = runsById.merge(run.id(), 1, Integer::sum);
      String name = number == 1 ? run.id() : run.id() + "#" + number;
      if (number > 1) {
        remarks.add(
            "later runs of requeued or resized jobs, each replayed as a job of its own", name);
      }
      jobs.add(run.place().check(() -> run.toJob(name, zero, end)));
    }
    return jobs;
  }

  private List<JobRun> withComponentsJoined() {
    Map<Key, List<JobRun>> byLeader = new LinkedHashMap<>();
    for (JobRun run : runs.values()) {
      byLeader
          .computeIfAbsent(new Key(run.leaderId(), run.start()), absent -> new ArrayList<>(1))
          .add(run);
    }
    List<JobRun> joined = new ArrayList<>();
    for (List<JobRun> components : byLeader.values()) {
      Optional<JobRun> gang = Optional.of(components.get(0));
      for (JobRun component : components.subList(1, components.size())) {
        gang =
            components.size() > MAX_COMPONENTS
                ? Optional.empty()
                : gang.flatMap(run -> run.with(component));
      }
      if (gang.isEmpty()) {
        remarks.add(
            "heterogeneous jobs whose components differ in where they may run, and are replayed apart",
            components.get(0).leaderId());
      }
      joined.addAll(gang.map(List::of).orElse(components));
    }
    return joined;
  }
}
