package io.gpusched.io.csv;

import static java.util.stream.Collectors.joining;

import io.gpusched.io.text.Durations;
import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;

/** Writes what happens in a replay as CSV, as it happens. */
public final class EventLog implements ReplayListener {
  private static final CSVFormat FORMAT =
      CSVFormat.RFC4180.builder().setRecordSeparator('\n').get();
  private static final Pattern FORMULA =
      Pattern.compile("[\\t\\r\\n]|\\s*[-=+@\uff1d\uff0b\uff0d\uff20]");

  private final Writer out;

  /** The replicas that have had their row as preempted, and not yet as released. */
  private final Map<AllocationId, Map<Integer, Instant>> leaving = new HashMap<>();

  /** Writes the header. A failure to write, now or later, is an {@link UncheckedIOException}. */
  public EventLog(Writer out) {
    this.out = out;
    row("time", "event", "workload", "replica", "node", "gpus", "detail");
  }

  @Override
  public void onDecision(Duration time, Decision decision) {
    Workload workload = decision.workload();
    if (decision instanceof Decision.Allocated start) {
      String detail =
          start.isProvisional()
              ? "provisional"
              : start.isBackfill()
                  ? "backfill"
                  : start.isFromReservation() ? "from its reservation" : "";
      perReplica(time, "allocated", workload, start.allocation().assignments(), detail);
    } else if (decision instanceof Decision.Reserved reserved) {
      Reservation reservation = reserved.reservation();
      String how = reservation.isByWaiting() ? "by waiting" : "by preemption";
      String due = reservation.dueAt().map(at -> ", due at " + seconds(sinceZero(at))).orElse("");
      perReplica(time, "reserved", workload, reservation.assignments(), how + due);
    } else if (decision instanceof Decision.Unreserved unreserved) {
      once(time, "unreserved", workload, unreserved.reason().toString());
    } else if (decision instanceof Decision.Preempted stop) {
      List<Assignment> running = new ArrayList<>(stop.allocation().assignments());
      running.removeIf(
          place ->
              leaving.getOrDefault(stop.allocation().id(), Map.of()).containsKey(place.replica()));
      leave(
          time,
          "preempted",
          workload,
          running,
          (stop.isMove() ? "moved for " : "by ") + stop.preemptor().id());
    } else if (decision instanceof Decision.Grown growth) {
      perReplica(time, "allocated", workload, growth.added(), "grown");
    } else if (decision instanceof Decision.Shrunk shrink) {
      leaving.put(shrink.allocation().id(), shrink.allocation().stoppingReplicas());
      perReplica(time, "preempted", workload, shrink.leaving(), "by " + shrink.preemptor().id());
    }
  }

  @Override
  public void onReleased(Duration time, Allocation allocation, boolean finished) {
    Duration ran = time.minus(sinceZero(allocation.startedAt()));
    boolean atLimit = allocation.workload().timeLimit().filter(ran::equals).isPresent();
    leaving.remove(allocation.id());
    leave(
        time,
        "released",
        allocation.workload(),
        allocation.assignments(),
        !finished ? "to run again" : atLimit ? "time limit" : "finished");
  }

  @Override
  public void onReplicasReleased(Duration time, Allocation allocation, List<Assignment> replicas) {
    leaving.put(allocation.id(), allocation.stoppingReplicas());
    perReplica(time, "released", allocation.workload(), replicas, "shrunk");
  }

  @Override
  public void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {
    Explanation explanation = why.get();
    once(time, "refused", workload, explanation.reason() + ": " + explanation.message());
  }

  /** The replicas of an elastic workload each get a row, and those of any other share one. */
  private void leave(
      Duration time, String event, Workload workload, List<Assignment> replicas, String detail) {
    if (workload.isElastic()) {
      perReplica(time, event, workload, replicas, detail);
    } else {
      once(time, event, workload, detail);
    }
  }

  private void perReplica(
      Duration time, String event, Workload workload, List<Assignment> assignments, String detail) {
    for (Assignment assignment : assignments) {
      row(
          seconds(time),
          event,
          asText(workload.id()),
          assignment.replica(),
          asText(assignment.node()),
          assignment.gpuIndexes().stream().map(String::valueOf).collect(joining("|")),
          detail);
    }
  }

  private void once(Duration time, String event, Workload workload, String detail) {
    row(seconds(time), event, asText(workload.id()), "", "", "", detail);
  }

  private void row(Object... cells) {
    try {
      FORMAT.printRecord(out, cells);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  /** A leading apostrophe keeps a spreadsheet from running a name as a formula. */
  private static String asText(String name) {
    return FORMULA.matcher(name).lookingAt() ? "'" + name : name;
  }

  private static Duration sinceZero(Instant time) {
    return Duration.between(Instant.EPOCH, time);
  }

  private static String seconds(Duration time) {
    return Durations.toSeconds(time).toPlainString();
  }
}
