package io.gpusched.io.json;

import io.gpusched.workload.Assignment;
import java.util.List;

/** The JSON form of an {@link Assignment}, with the ids of its devices by claim. */
record AssignmentForm(
    Integer replica, String node, List<List<String>> gpuIds, List<Integer> gpuIndexes) {
  static AssignmentForm of(Assignment place) {
    return new AssignmentForm(
        place.replica(), place.node(), place.gpuIdsByClaim(), place.gpuIndexes());
  }

  Assignment value() {
    Assignment.Builder place = Assignment.builder(replica, node).gpuIndexes(gpuIndexes);
    gpuIds.forEach(place::claim);
    return place.build();
  }
}
