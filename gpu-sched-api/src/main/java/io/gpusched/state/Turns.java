package io.gpusched.state;

import io.gpusched.workload.Constraints;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Whose turn it is to reserve, move or grow, and when the next round is due.
 *
 * @param changed whether anything has happened since the last round
 * @param nextReview when it is next looked at who may reserve for a share
 */
public record Turns(
    boolean changed,
    @Nullable Instant lastRound,
    @Nullable Instant wakeUp,
    List<Head> heads,
    List<Pause> reservingPauses,
    @Nullable Instant nextReview,
    Moves movesForRepairs,
    Moves movesForWaiters,
    List<Resizes> resizes) {
  /** Some peers, and the id of the one whose turn it is to reserve, if that still waits. */
  public record Head(
      String queue,
      String user,
      int priority,
      int replicas,
      long gpuMillis,
      Constraints constraints,
      @Nullable String workload,
      @Nullable Instant pausedUntil) {}

  /** A queue, or a user in it, that has reserved beyond its share. */
  public record Pause(String queue, @Nullable String user, Instant until) {}

  /** The search for moves: the waiters that it has yet to try, and the budget of its period. */
  public record Moves(
      List<String> toTry,
      boolean changed,
      @Nullable Instant blockedUntil,
      @Nullable Instant periodEnd,
      long spent) {}

  /** How an elastic allocation has changed its size of late. */
  public record Resizes(
      String allocation,
      @Nullable Instant grewAt,
      @Nullable Instant pausedUntil,
      int quickShrinks) {}
}
