package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNullElse;

import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.Marks;
import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodState;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.kubernetes.writes.Bind;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A pod that holds room, waits for us, or counts towards a gang. Or a <i>placeholder</i>, which
 * keeps a gang's room for a pod that is yet to be created.
 */
final class Member {
  /** Its pod or, for a placeholder, the pod that it was made after. */
  PodView view;

  Needs needs;
  Job job;
  boolean gone;

  /** Null for a pod. */
  final @Nullable Placeholder placeholder;

  /** Where we are binding it, until the watch shows it bound or the binding has failed. */
  @Nullable Placement assumed;

  /** Its binding, while the outcome is open. */
  @Nullable Bind bind;

  /** The allocations that we are giving its resource claims, by uid, until the watch shows them. */
  Map<String, JsonNode> grants = Map.of();

  /** The allocation in which it holds room, its replica number there, and what that has. */
  @Nullable Booking booking;

  int replica;
  @Nullable Holding booked;

  /** Whether it is surplus that has been told to stop. */
  boolean shrinking;

  /** Whether its gang cannot work without it, so that it is never surplus. */
  boolean isEssential;

  /** When this term started it, if it did. */
  @Nullable Instant started;

  /** Why it is not offered to the scheduler, or "". */
  String obstacle = "";

  /** Why its last binding failed, or "". */
  String failure = "";

  /** The cause that its last event gave for its wait. */
  String announced = "";

  /**
   * What a placeholder stands for.
   *
   * @param role that of a later pod, or null if it stands for the replacement of one that failed
   */
  record Placeholder(@Nullable String role, Instant expiry) {}

  Member(PodView view, Needs needs, Job job, @Nullable Placeholder placeholder) {
    this.view = view;
    this.needs = needs;
    this.job = job;
    this.placeholder = placeholder;
  }

  boolean isPod() {
    return placeholder == null;
  }

  Marks marks() {
    return view.demand().marks();
  }

  boolean isLivePod() {
    return isPod() && isLive();
  }

  String uid() {
    return view.key().uid();
  }

  /** Returns whether its pod has ended or been deleted. */
  boolean hasEnded() {
    return gone || (isPod() && view.state().finished());
  }

  /** Returns where it holds room, if it does. */
  @Nullable Placement placement() {
    if (hasEnded() && !needs.devices().outlivesPod()) {
      return null;
    }
    return isPod() && view.placement() != null ? view.placement() : assumed;
  }

  /** Returns whether it waits for us to give it a node. */
  boolean isPending() {
    PodState state = view.state();
    return !hasEnded()
        && placement() == null
        && (!isPod() || (view.ours() && !state.terminating() && !state.gated()));
  }

  /** Returns whether it is stopping, or is about to be told to. */
  boolean isLeaving() {
    return shrinking
        || (booking != null && booking.stopping)
        || (isPod() && (hasEnded() || view.state().terminating() || job.doomed.contains(uid())));
  }

  /** Returns whether it holds room and is to stay. */
  boolean isLive() {
    return placement() != null && !isLeaving();
  }

  Instant startedAt() {
    return requireNonNullElse(started, view.state().bound());
  }

  /** Returns a name that the pod which replaces this one will have too. */
  String lineage() {
    String owner = marks().owner().uid();
    return owner.isEmpty() ? job.name : owner;
  }
}
