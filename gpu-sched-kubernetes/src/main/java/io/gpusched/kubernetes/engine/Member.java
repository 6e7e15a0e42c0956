package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNullElse;

import io.gpusched.kubernetes.model.Placement;
import io.gpusched.kubernetes.model.PodState;
import io.gpusched.kubernetes.model.PodView;
import io.gpusched.kubernetes.writes.Bind;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/** A pod that holds room, waits for us, or counts towards a gang. */
final class Member {
  PodView view;
  Job job;
  boolean gone;

  /** Where we are binding it, until the watch shows it bound or the binding has failed. */
  @Nullable Placement assumed;

  /** Its binding, while the outcome is open. */
  @Nullable Bind bind;

  /** The allocation in which it holds room, and its replica number there. */
  @Nullable Booking booking;

  int replica;

  /** When this term started it, if it did. */
  @Nullable Instant started;

  /** Why it is not offered to the scheduler, or "". */
  String obstacle = "";

  /** Why its last binding failed, or "". */
  String failure = "";

  /** The cause that its last event gave for its wait. */
  String announced = "";

  Member(PodView view, Job job) {
    this.view = view;
    this.job = job;
  }

  /** Returns where it holds room, if it does. */
  @Nullable Placement placement() {
    if (gone || view.state().finished()) {
      return null;
    }
    return view.placement() != null ? view.placement() : assumed;
  }

  /** Returns whether it waits for us to give it a node. */
  boolean isPending() {
    PodState state = view.state();
    return view.ours()
        && placement() == null
        && !state.finished()
        && !state.terminating()
        && !state.gated();
  }

  /** Returns whether it is stopping, or is about to be told to. */
  boolean isLeaving() {
    return view.state().terminating()
        || job.doomed.contains(view.key().uid())
        || (booking != null && booking.stopping);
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
    return view.owner().isEmpty() ? job.name : view.owner();
  }
}
