package io.gpusched.io.csv;

import io.gpusched.check.Spelling;
import io.gpusched.io.BadInputException;
import io.gpusched.io.check.ClusterSize;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Value;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Reads workloads from CSV, with our columns or with those of Alibaba's openb trace. */
public final class WorkloadFile {
  private static final int MAX_REPLICAS = 5_000_000;
  private static final int SERVICE_PRIORITY = 100;
  private static final Columns COLUMNS =
      new Columns(
          "name submit recorded_start duration time_limit cpu memory gpus gpu_share gpu_memory mig_profile gpu_models"
              + " mixed_models replicas min_replicas replica_step queue user priority preemptible movable"
              + " group max_per_node node_labels same_label prefer_label prefer_wait same_numa",
          "cpu_milli=cpu:m memory_mib=memory:Mi num_gpu=gpus gpu_spec=gpu_models"
              + " username=user creation_time=submit gpu_milli qos pod_phase scheduled_time deletion_time");

  private final QueueTree queues;
  private final List<TraceJob> jobs = new ArrayList<>();
  private final SubmitTimes submitTimes = new SubmitTimes();
  private final RecordedStarts starts = new RecordedStarts();

  /** Traces repeat a few shapes many times, and each is kept once. */
  private final Map<Request, Request> requests = new HashMap<>();

  private final Map<Constraints, Constraints> constraints = new HashMap<>();
  private int replicas;
  private @Nullable Value firstEndLikeADate;

  private WorkloadFile(QueueTree queues) {
    this.queues = queues;
  }

  /**
   * Returns the jobs in file order.
   *
   * @param queues the tree whose leaves the rows must name, or {@link QueueTree#automatic()}
   * @throws BadInputException naming the file, line, column and cause
   */
  public static List<TraceJob> read(Path path, QueueTree queues, Consumer<String> warnings) {
    WorkloadFile file = new WorkloadFile(queues);
    Table.read(path, COLUMNS, ClusterSize.MAX_WORKLOADS, warnings, file::add);
    List<Duration> times = file.submitTimes.resolve(warnings);
    if (file.firstEndLikeADate != null && file.submitTimes.areDates()) {
      throw file.firstEndLikeADate.fault(
          "is a date, but this column counts seconds. Give a duration");
    }
    Map<Integer, Duration> waits = file.starts.waits(file.submitTimes, times);
    return IntStream.range(0, times.size())
        .mapToObj(
            row -> {
              TraceJob job = file.jobs.get(row).submittedAt(times.get(row));
              Duration wait = waits.get(row);
              return wait == null ? job : job.withRecordedWait(wait);
            })
        .toList();
  }

  private void add(Row row) {
    submitTimes.add(row);
    starts.add(jobs.size(), row);
    TraceJob job = TraceJob.of(workloadOf(row));
    jobs.add(durationOf(row).map(job::lasting).orElse(job));
  }

  private Workload workloadOf(Row row) {
    Workload.Builder builder = row.name().as(Workload::builder);
    row.set("queue", cell -> builder.queue(cell.text()));
    row.set(
        "qos", cell -> builder.priority(cell.text().equalsIgnoreCase("BE") ? 0 : SERVICE_PRIORITY));
    row.set("user", cell -> builder.user(cell.text()));
    row.set("priority", cell -> builder.priority(cell.whole(Integer.MIN_VALUE, Integer.MAX_VALUE)));
    row.set("preemptible", cell -> builder.preemptible(cell.isTrue()));
    row.set("movable", cell -> builder.movable(cell.isTrue()));
    row.setLimit("time_limit", cell -> builder.timeLimit(cell.duration()));
    int count = row.get("replicas").map(cell -> cell.whole(1, Workload.MAX_REPLICAS)).orElse(1);
    replicas += count;
    if (replicas > MAX_REPLICAS) {
      throw row.name().fault("takes the file past the limit of 5,000,000 replicas");
    }
    Request request =
        Request.builder().resources(row.resources()).claims(GpuColumns.claims(row)).build();
    int min = row.get("min_replicas").map(cell -> minimumOf(cell, count)).orElse(count);
    if (row.get("min_replicas").isEmpty()
        && row.get("replica_step").filter(cell -> stepOf(cell, count, count) > 1).isPresent()) {
      throw row.get("replica_step")
          .get()
          .fault("goes with min_replicas, which this row does not have");
    }
    int step = row.get("replica_step").map(cell -> stepOf(cell, min, count)).orElse(1);
    builder
        .elasticReplicas(min, count, step, requests.computeIfAbsent(request, first -> first))
        .constraints(constraints.computeIfAbsent(constraintsOf(row), first -> first));
    Workload workload = row.name().place().check(builder::build);
    if (!queues.accepts(workload.queue())) {
      throw notALeaf(row, workload.queue());
    }
    return workload;
  }

  private static int minimumOf(Value cell, int max) {
    int min = cell.whole(1, Workload.MAX_REPLICAS);
    if (min > max) {
      throw cell.fault("is above the maximum, which is replicas: " + max);
    }
    return min;
  }

  private static int stepOf(Value cell, int min, int max) {
    int step = cell.whole(1, Workload.MAX_REPLICAS);
    if ((max - min) % step != 0) {
      throw cell.fault("does not lead from min_replicas, " + min + ", to replicas, " + max);
    }
    return step;
  }

  private static Constraints constraintsOf(Row row) {
    Constraints.Builder builder = Constraints.builder();
    row.set("gpu_models", cell -> builder.gpuModels(cell.items()));
    row.set("mixed_models", cell -> builder.mixedModels(cell.isTrue()));
    row.set("same_numa", cell -> builder.sameNuma(cell.isTrue()));
    row.set("group", cell -> builder.group(cell.text()));
    row.setLimit("max_per_node", cell -> builder.maxPerNode(cell.whole(1, Integer.MAX_VALUE)));
    row.set("same_label", cell -> builder.sameLabel(cell.text()));
    Optional<Value> wait = row.get("prefer_wait");
    if (wait.isPresent() && row.get("prefer_label").isEmpty() && !wait.get().duration().isZero()) {
      throw wait.get().fault("is a wait for prefer_label, which this row does not have");
    }
    row.set(
        "prefer_label",
        cell -> builder.preferLabel(cell.text(), wait.map(Value::duration).orElse(Duration.ZERO)));
    row.set("node_labels", cell -> cell.labels().forEach(builder::nodeLabel));
    return row.name().place().check(builder::build);
  }

  /** An openb pod ran from when it was scheduled, or else created, until it was deleted. */
  private Optional<Duration> durationOf(Row row) {
    Optional<Value> given = row.get("duration");
    Optional<Value> deleted = row.get("deletion_time");
    if (given.isPresent() || deleted.isEmpty()) {
      return given.map(Value::duration);
    }
    Value end = deleted.get();
    if (firstEndLikeADate == null && Timestamp.parseCompact(end.text()).isPresent()) {
      firstEndLikeADate = end;
    }
    Optional<Value> start = row.get("scheduled_time").or(() -> row.get("submit"));
    if (start.isEmpty() && SubmitTimes.isUnixTime(end.duration())) {
      throw end.fault("is a Unix time, but the row does not say when the pod started");
    }
    Duration duration = end.duration().minus(start.map(Value::duration).orElse(Duration.ZERO));
    if (duration.isNegative()) {
      throw end.fault("is before the pod's start");
    }
    return Optional.of(duration);
  }

  private BadInputException notALeaf(Row row, String path) {
    List<String> leaves = queues.asMap().keySet().stream().filter(queues::accepts).toList();
    String hint =
        leaves.isEmpty()
            ? ""
            : " The nearest leaf is " + Names.quote(Spelling.nearest(path, leaves));
    String problem =
        queues.asMap().containsKey(path)
            ? "is not a leaf, and workloads sit only in leaves."
            : "is not among the queues.";
    return row.get("queue")
        .map(cell -> cell.fault(problem + hint))
        .orElseGet(() -> row.name().fault("names no queue, and 'default' " + problem + hint));
  }
}
