package io.gpusched.model;

import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Decision;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** What a host did and what was decided, for comparing two runs and for reading a failure. */
public final class Journal {
  private static final Set<String> QUESTIONS =
      Set.of(
          "clock",
          "pending",
          "stats",
          "queueStats",
          "snapshot",
          "preview",
          "explain",
          "nextWakeUp",
          "node",
          "allocation");

  private final List<Supplier<String>> lines = new ArrayList<>();
  private final List<List<Object>> decisions = new ArrayList<>();

  public void note(String name, Object argument) {
    lines.add(() -> name + " " + argument);
  }

  /** Returns a scheduler that writes down each call that can change it, and each decision. */
  public Scheduler recording(Scheduler scheduler) {
    return Intercepted.scheduler(
        scheduler,
        (method, arguments, call) -> {
          if (!QUESTIONS.contains(method)) {
            lines.add(() -> method + " " + arguments.stream().map(Journal::describe).toList());
          }
          Object result = call.get();
          if (method.equals("schedule")) {
            ((List<?>) result).forEach(decision -> decided((Decision) decision));
          }
          return result;
        });
  }

  private void decided(Decision decision) {
    List<Object> fields = fieldsOf(decision);
    decisions.add(fields);
    lines.add(() -> "    " + fields);
  }

  /** Runs a test, and adds this journal to its failure. */
  public void explaining(Runnable test) {
    try {
      test.run();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(e + "\n" + this, e);
    }
  }

  List<List<Object>> decisions() {
    return decisions;
  }

  private static List<Object> fieldsOf(Decision decision) {
    if (decision instanceof Decision.Allocated start) {
      String kind = start.isFromReservation() ? "from reservation" : "allocated";
      return List.of(
          start.isBackfill() ? "backfill" : start.isProvisional() ? "provisional" : kind,
          start.allocation());
    } else if (decision instanceof Decision.Preempted stop) {
      return List.of("preempted", stop.allocation(), stop.preemptor().id());
    } else if (decision instanceof Decision.Reserved reserved) {
      Reservation room = reserved.reservation();
      return List.of(room.isByWaiting() ? "reserved by waiting" : "reserved", room, room.dueAt());
    } else if (decision instanceof Decision.Unreserved ended) {
      return List.of("unreserved", ended.workload().id(), ended.reason());
    }
    Decision.Lost lost = (Decision.Lost) decision;
    return List.of("lost", lost.allocation(), lost.node(), lost.gpuIds());
  }

  static String describe(Object argument) {
    if (argument instanceof Workload work) {
      return work
          + (work.replicas().stream().distinct().count() > 1 ? " as " + work.replicas() : "")
          + (work.constraints().equals(Constraints.none()) ? "" : " " + work.constraints())
          + (work.labels().isEmpty() ? "" : " " + work.labels())
          + work.user().map(user -> " of " + user).orElse("")
          + (work.isPreemptible() ? "" : " not preemptible")
          + (work.mayPreempt() ? "" : " may not preempt")
          + (work.wasPreemptedBefore() ? " preempted before" : "");
    }
    if (argument instanceof QueueTree tree) {
      StringJoiner text = new StringJoiner(" ", tree + " ", "");
      tree.asMap()
          .forEach(
              (path, queue) -> {
                queue.preemptionDelay().ifPresent(time -> text.add(path + " delay " + time));
                queue.minRuntime().ifPresent(time -> text.add(path + " minRuntime " + time));
              });
      return text.toString();
    }
    return argument.toString();
  }

  @Override
  public String toString() {
    return lines.stream().map(Supplier::get).collect(Collectors.joining("\n"));
  }
}
