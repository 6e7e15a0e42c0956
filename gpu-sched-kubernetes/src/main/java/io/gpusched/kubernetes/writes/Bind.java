package io.gpusched.kubernetes.writes;

import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodView;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The binding of one pod, from the decision to its known outcome. Thread-safe. */
public final class Bind {
  /** How it ended. In every case but {@code BOUND}, our request can no longer take effect. */
  public enum Result {
    /** The pod is where it was meant to go. */
    BOUND,
    /** It was refused, or the pod is gone, changed or bound elsewhere. */
    FAILED,
    /** It was called off in time. */
    CANCELLED
  }

  /** The result, and for a failure its cause in words. */
  public record Outcome(Result result, String cause) {
    static final Outcome BOUND = new Outcome(Result.BOUND, "");
    static final Outcome CANCELLED = new Outcome(Result.CANCELLED, "");

    static Outcome failed(String cause) {
      return new Outcome(Result.FAILED, cause);
    }
  }

  final PodView pod;
  final Placement placement;
  final Map<String, String> annotations;
  private final Preparation preparation;
  final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
  private boolean busy;
  private boolean cancelled;

  /** Creates one that has not begun. The pod gets the annotations together with its node. */
  public Bind(
      PodView pod, Placement placement, Preparation preparation, Map<String, String> annotations) {
    this.annotations = annotations;
    this.preparation = preparation;
    this.pod = pod;
    this.placement = placement;
  }

  public Preparation preparation() {
    return preparation;
  }

  /** Returns the outcome, once the binder has reported that there is one. */
  public Outcome outcome() {
    return outcome.join();
  }

  /** Calls it off, unless its request is already on the way. */
  public void cancel() {
    synchronized (this) {
      cancelled = true;
      if (busy) {
        return;
      }
    }
    outcome.complete(Outcome.CANCELLED);
  }

  /**
   * Runs one try, unless it was called off.
   *
   * @param step gives the outcome, or nothing if it sent no binding and is to be run again
   * @return whether it is to be run again
   */
  boolean attempt(Supplier<Optional<Outcome>> step) {
    synchronized (this) {
      if (cancelled) {
        return false;
      }
      busy = true;
    }
    Optional<Outcome> result = step.get();
    synchronized (this) {
      busy = result.isPresent();
      if (result.isEmpty() && !cancelled) {
        return true;
      }
    }
    outcome.complete(result.orElse(Outcome.CANCELLED));
    return false;
  }
}
