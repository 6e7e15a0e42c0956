package io.gpusched.core.planning;

import io.gpusched.placement.Explanation;
import io.gpusched.placement.Reason;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Workload;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** An explanation. */
public record Diagnosis(
    Reason reason,
    String message,
    Optional<String> limitingQueue,
    Resources overLimit,
    Map<String, Integer> nodesShortOf,
    Map<String, Integer> nodesRuledOutBy,
    List<String> reservedFor,
    Optional<Reason> whyNoVictims)
    implements Explanation {

  /** Returns an explanation that has no more to it than a reason and a sentence. */
  public static Explanation of(Reason reason, String message) {
    return new Diagnosis(
        reason,
        message,
        Optional.empty(),
        Resources.none(),
        Map.of(),
        Map.of(),
        List.of(),
        Optional.empty());
  }

  /** Returns an explanation with one more sentence. */
  public static Explanation adding(Explanation why, String sentence) {
    return new Diagnosis(
        why.reason(),
        why.message() + " " + sentence,
        why.limitingQueue(),
        why.overLimit(),
        why.nodesShortOf(),
        why.nodesRuledOutBy(),
        why.reservedFor(),
        why.whyNoVictims());
  }

  /** Returns the explanation for a workload whose queue takes no work. */
  public static Explanation unknownQueue(Workload workload) {
    return of(
        Reason.UNKNOWN_QUEUE, "Queue " + workload.queue() + " is not a leaf of the queue tree.");
  }

  @Override
  public String toString() {
    return message;
  }
}
