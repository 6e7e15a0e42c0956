package io.gpusched.workload;

import io.gpusched.check.Checks;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where one replica runs: its node and devices. Immutable.
 *
 * <p>Assignments made by the library always name their devices. A host that does not track devices
 * may leave them out of its own, and the library then counts the replica against devices that fit.
 */
public final class Assignment {
  private final int replica;
  private final String node;
  private final List<List<String>> gpuIdsByClaim;
  private final List<Integer> gpuIndexes;

  private Assignment(
      int replica, String node, List<List<String>> gpuIdsByClaim, List<Integer> gpuIndexes) {
    this.replica = Checks.range("replica", replica, 0, Workload.MAX_REPLICAS - 1);
    this.node = Checks.name("node name", node);
    this.gpuIdsByClaim = gpuIdsByClaim;
    this.gpuIndexes = gpuIndexes;
  }

  /** Returns an assignment to a node, with the devices left open. */
  public static Assignment of(int replica, String node) {
    return new Assignment(replica, node, List.of(), List.of());
  }

  /** Returns an assignment of a replica that has one claim, or none if {@code gpuIds} is empty. */
  public static Assignment of(int replica, String node, List<String> gpuIds) {
    return gpuIds.isEmpty() ? of(replica, node) : builder(replica, node).claim(gpuIds).build();
  }

  /** Returns a builder, for a replica that has several claims. */
  public static Builder builder(int replica, String node) {
    return new Builder(replica, node);
  }

  /** Returns a builder that starts from this assignment. */
  public Builder toBuilder() {
    Builder builder = builder(replica, node).gpuIndexes(gpuIndexes);
    gpuIdsByClaim.forEach(builder::claim);
    return builder;
  }

  /** Returns the replica's number, from 0. */
  public int replica() {
    return replica;
  }

  /** Returns the node's name. */
  public String node() {
    return node;
  }

  /** Returns the id of each device that the replica uses, once. */
  public List<String> gpuIds() {
    return gpuIdsByClaim.size() == 1
        ? gpuIdsByClaim.get(0)
        : gpuIdsByClaim.stream().flatMap(List::stream).distinct().toList();
  }

  /** Returns the devices of each claim, in the order of {@link Request#claims()}. */
  public List<List<String>> gpuIdsByClaim() {
    return gpuIdsByClaim;
  }

  /** Returns the devices' indexes, ascending, for display. Empty if the host did not give them. */
  public List<Integer> gpuIndexes() {
    return gpuIndexes;
  }

  /**
   * Returns the variables to launch the replica with. {@code CUDA_VISIBLE_DEVICES} lists its
   * devices by id, and is empty if it has none, which hides every GPU.
   */
  public Map<String, String> environment() {
    return Map.of("CUDA_VISIBLE_DEVICES", String.join(",", gpuIds()));
  }

  /**
   * Compares the replica, the node and the device ids. Indexes are for display, and are ignored.
   */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Assignment that
        && replica == that.replica
        && node.equals(that.node)
        && gpuIdsByClaim.equals(that.gpuIdsByClaim);
  }

  @Override
  public int hashCode() {
    return Objects.hash(replica, node, gpuIdsByClaim);
  }

  @Override
  public String toString() {
    return gpuIdsByClaim.isEmpty() ? node : node + gpuIds();
  }

  /** Returns the assignments by replica, having checked that they suit the workload. */
  static List<Assignment> checked(Workload workload, List<Assignment> assignments) {
    List<Assignment> sorted = assignments;
    if (sorted.size() > 1) {
      sorted = assignments.stream().sorted(Comparator.comparingInt(Assignment::replica)).toList();
    }
    int previous = -1;
    for (Assignment assignment : sorted) {
      String fault =
          assignment.replica == previous ? "is assigned twice" : assignment.faultFor(workload);
      if (fault != null) {
        throw new IllegalArgumentException(
            "replica " + assignment.replica + " of workload " + workload.id() + " " + fault);
      }
      previous = assignment.replica;
    }
    if (sorted.isEmpty()) {
      throw new IllegalArgumentException(
          "no replica of workload " + workload.id() + " is assigned");
    }
    return List.copyOf(sorted);
  }

  private @Nullable String faultFor(Workload workload) {
    if (replica >= workload.replicas().size()) {
      return "does not exist";
    }
    List<GpuClaim> claims = workload.replicas().get(replica).claims();
    boolean matches = gpuIdsByClaim.size() == claims.size();
    for (int i = 0; matches && i < claims.size(); i++) {
      matches = gpuIdsByClaim.get(i).size() == claims.get(i).count();
    }
    return matches || gpuIdsByClaim.isEmpty()
        ? null
        : "claims " + claims + " but is given the devices " + gpuIdsByClaim;
  }

  /** Builds an {@link Assignment}. Not thread-safe. */
  public static final class Builder {
    private final int replica;
    private final String node;
    private final List<List<String>> gpuIdsByClaim = new ArrayList<>(1);
    private List<Integer> gpuIndexes = List.of();

    private Builder(int replica, String node) {
      this.replica = replica;
      this.node = node;
    }

    /** Adds the distinct devices of the next claim. */
    public Builder claim(List<String> gpuIds) {
      if (gpuIds.size() > 1 && new HashSet<>(gpuIds).size() < gpuIds.size()) {
        throw Checks.invalid("the devices of one claim", "distinct", gpuIds);
      }
      gpuIdsByClaim.add(List.copyOf(gpuIds));
      return this;
    }

    /** Sets {@link Assignment#gpuIndexes()}. */
    public Builder gpuIndexes(List<Integer> indexes) {
      gpuIndexes = List.copyOf(indexes);
      return this;
    }

    /** Returns the assignment. */
    public Assignment build() {
      return new Assignment(replica, node, List.copyOf(gpuIdsByClaim), gpuIndexes);
    }
  }
}
