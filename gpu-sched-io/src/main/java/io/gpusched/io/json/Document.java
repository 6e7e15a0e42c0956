package io.gpusched.io.json;

import static java.util.Objects.requireNonNull;

import io.gpusched.scheduler.Decision;
import io.gpusched.state.State;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import org.jspecify.annotations.Nullable;

/** The outermost object: a version, and one thing under the name of its kind. */
record Document(
    Integer version,
    @Nullable State state,
    @Nullable Workload workload,
    @Nullable Allocation allocation,
    @Nullable Decision decision) {
  static final int VERSION = 1;

  static Document of(State state) {
    return new Document(VERSION, requireNonNull(state, "state"), null, null, null);
  }
}
