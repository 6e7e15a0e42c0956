package io.gpusched.io.csv;

import static java.util.stream.Collectors.joining;

import io.gpusched.io.text.Durations;
import io.gpusched.placement.Explanation;
import io.gpusched.scheduler.Decision;
import io.gpusched.trace.ReplayListener;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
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
      once(time, "preempted", workload, "by " + stop.preemptor().id());
    }
  }

  @Override
  public void onReleased(Duration time, Allocation allocation, boolean finished) {
    Duration ran = time.minus(sinceZero(allocation.startedAt()));
    boolean atLimit = allocation.workload().timeLimit().filter(ran::equals).isPresent();
    once(
        time,
        "released",
        allocation.workload(),
        !finished ? "to run again" : atLimit ? "time limit" : "finished");
  }

  @Override
  public void onRefused(Duration time, Workload workload, Supplier<Explanation> why) {
    Explanation explanation = why.get();
    once(time, "refused", workload, explanation.reason() + ": " + explanation.message());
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
