package io.gpusched.core.ledger;

import io.gpusched.cluster.Gpu;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.IntToDoubleFunction;
import java.util.stream.Stream;

/** What NUMA nodes mean for the choice of a node's devices. */
final class NumaChoice {
  private static final List<IntPredicate> ALL = List.of(device -> true);

  private NumaChoice() {}

  /** Returns tests for sets of some devices. A replica must have all its devices in one of them. */
  static List<IntPredicate> setsFor(Shape shape, NodeState node, int[] devices) {
    return shape.bindsNuma() ? groupsOf(node, devices) : ALL;
  }

  static Optional<Integer> numaOf(Gpu gpu) {
    return gpu.numaNode().stream().boxed().findAny();
  }

  /** Returns a test for each known NUMA node of some devices, in the order of their first ones. */
  private static List<IntPredicate> groupsOf(NodeState node, int[] devices) {
    return Arrays.stream(devices)
        .mapToObj(device -> node.gpu(device).numaNode())
        .filter(numa -> numa.isPresent())
        .distinct()
        .<IntPredicate>map(numa -> device -> node.gpu(device).numaNode().equals(numa))
        .toList();
  }

  /**
   * Takes the best scored of some devices. Among equals it keeps to the fewest NUMA nodes, and then
   * to the one that has the fewest to offer, which leaves the others whole.
   *
   * @param ranked at least {@code count} devices, the best first
   */
  static int[] best(NodeState node, int[] ranked, int count, IntToDoubleFunction score) {
    @SuppressWarnings("ArrayRecordComponent") // It is never compared for equality.
    record Choice(int[] devices, long spread, long offered) {}
    double last = score.applyAsDouble(ranked[count - 1]);
    int[] better =
        Arrays.stream(ranked).filter(device -> score.applyAsDouble(device) > last).toArray();
    int[] equal =
        Arrays.stream(ranked).filter(device -> score.applyAsDouble(device) == last).toArray();
    return groupsOf(node, equal).stream()
        .map(
            group -> {
              int[] devices =
                  Stream.of(
                          Arrays.stream(better),
                          Arrays.stream(equal).filter(group),
                          Arrays.stream(equal).filter(group.negate()))
                      .flatMapToInt(part -> part)
                      .limit(count)
                      .toArray();
              return new Choice(
                  devices,
                  Arrays.stream(devices)
                      .mapToObj(device -> node.gpu(device).numaNode())
                      .distinct()
                      .count(),
                  Arrays.stream(ranked).filter(group).count());
            })
        .min(Comparator.comparingLong(Choice::spread).thenComparingLong(Choice::offered))
        .map(Choice::devices)
        .orElse(Arrays.copyOf(ranked, count));
  }
}
