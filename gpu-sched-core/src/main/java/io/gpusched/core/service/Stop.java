package io.gpusched.core.service;

import io.gpusched.scheduler.Decision;
import io.gpusched.service.StopRequest;
import java.util.Optional;

/** A request to stop. */
record Stop(StopRequest.Cause cause, String message, Optional<Decision> decision)
    implements StopRequest {
  static Stop of(StopRequest.Cause cause, String message) {
    return new Stop(cause, message, Optional.empty());
  }

  static Stop of(Decision.Preempted decision) {
    String message =
        (decision.isMove() ? "moved for workload " : "preempted by workload ")
            + decision.preemptor().id();
    return new Stop(StopRequest.Cause.PREEMPTED, message, Optional.of(decision));
  }

  static Stop of(Decision.Lost decision) {
    String devices = decision.gpuIds().isEmpty() ? "" : "GPUs " + decision.gpuIds() + " of ";
    String message = "lost " + devices + "node " + decision.node();
    return new Stop(StopRequest.Cause.LOST, message, Optional.of(decision));
  }

  @Override
  public String toString() {
    return message;
  }
}
