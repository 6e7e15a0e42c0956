package io.gpusched.testkit.audit;

import static com.google.common.collect.ImmutableSet.toImmutableSet;

import com.google.common.collect.Sets;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The room that reservations keep. A reservation can be honoured if it fits once the work that it
 * waits for has gone, whichever of the others have had theirs go by then.
 */
public record ReservedRoom(List<Promise> promises) {
  /** With more other reservations than this, only none and all of them are tried as company. */
  private static final int MOST_COMBINED = 3;

  /** Returns the room that is kept from a workload, apart from reservations that it displaces. */
  public static ReservedRoom keptFrom(Books books, Workload workload, List<Promise> displaced) {
    List<Promise> kept = new ArrayList<>(books.promises().values());
    kept.removeIf(other -> other.owner().equals(workload.id()) || displaced.contains(other));
    return new ReservedRoom(kept);
  }

  /** Returns the room that a workload starting now may not borrow, even as backfill. */
  public ReservedRoom closedToBackfill(Books books, Workload workload, Instant now) {
    return new ReservedRoom(
        promises.stream().filter(other -> !other.admitsAsBackfill(books, workload, now)).toList());
  }

  /** Returns the room that was reserved by preemption, which is never lent. */
  public ReservedRoom byPreemption() {
    return new ReservedRoom(
        promises.stream().filter(other -> !other.reservation().isByWaiting()).toList());
  }

  /** Returns why one of these reservations cannot be honoured in a scene, or empty if it can. */
  public Optional<String> faultOf(Promise promise, Scene scene) {
    Set<Promise> others =
        promises.stream()
            .filter(other -> !other.owner().equals(promise.owner()))
            .collect(toImmutableSet());
    Collection<Set<Promise>> companies =
        others.size() <= MOST_COMBINED ? Sets.powerSet(others) : List.of(Set.of(), others);
    for (Set<Promise> company : companies) {
      Scene later = scene.readyFor(promise);
      for (Promise other : company) {
        later = later.readyFor(other);
      }
      Optional<String> fault = faultOnceGone(promise, later);
      if (fault.isPresent()) {
        return fault;
      }
    }
    return Optional.empty();
  }

  /** The other reservations that wait for nothing else have their room by then. */
  private Optional<String> faultOnceGone(Promise promise, Scene later) {
    Scene withOthers = later;
    for (Promise other : promises) {
      if (!other.owner().equals(promise.owner()) && later.isReadyFor(other)) {
        withOthers = withOthers.with(other.holding());
      }
    }
    return withOthers.faultOf(promise.holding());
  }

  /** Returns the reservations that can be honoured in a scene, but not once a newcomer is in it. */
  public Stream<Promise> brokenBy(Holding newcomer, Scene scene) {
    Scene after = scene.with(newcomer);
    return promises.stream()
        .filter(other -> faultOf(other, after).isPresent() && faultOf(other, scene).isEmpty());
  }
}
