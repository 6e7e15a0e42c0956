package io.gpusched.core.ledger;

import io.gpusched.cluster.Gpu;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Goes through the ways to put a replica's claims on the devices of one node, by backtracking. Each
 * claim first tries the devices on which it adds least to the charge, so that init claims and main
 * claims reuse each other's room.
 */
public final class ClaimSearch {
  private static final int STEPS = 4096;

  private final NodeState node;
  private final boolean numaMatters;
  private final DeviceLoads loads;

  /**
   * The claims in the order to serve them: whole devices first, which the slices may then reuse.
   */
  private final int[] order;

  private final int[][] ranked;
  private final int[][] chosen;
  private final Budget budget;
  private final Predicate<int[][]> visitor;

  private ClaimSearch(
      NodeState node,
      Shape shape,
      DeviceChoice.Scorer scorer,
      IntPredicate allowed,
      Budget budget,
      Predicate<int[][]> visitor) {
    this.node = node;
    this.budget = budget;
    this.visitor = visitor;
    numaMatters = shape.requiresSameNuma();
    loads = new DeviceLoads(node, shape);
    order =
        IntStream.range(0, shape.claimCount())
            .boxed()
            .sorted(Comparator.comparing(claim -> !shape.claim(claim).isWhole()))
            .mapToInt(Integer::intValue)
            .toArray();
    ranked = new int[shape.claimCount()][];
    chosen = new int[shape.claimCount()][];
    for (int claim = 0; claim < ranked.length; claim++) {
      ranked[claim] =
          Arrays.stream(DeviceChoice.ranked(node, shape, claim, scorer)).filter(allowed).toArray();
      chosen[claim] = new int[shape.claim(claim).count()];
    }
  }

  /** Shows the visitor each way that differs from the others, until it returns true. */
  public static boolean anyMatch(
      NodeState node, Shape shape, Budget budget, Predicate<int[][]> visitor) {
    int[] all = IntStream.range(0, node.deviceCount()).toArray();
    return NumaChoice.setsFor(shape, node, all).stream()
        .anyMatch(
            set ->
                new ClaimSearch(node, shape, DeviceChoice.LOWEST_INDEX, set, budget, visitor)
                    .serve(0));
  }

  static int @Nullable [][] first(
      NodeState node, Shape shape, DeviceChoice.Scorer scorer, IntPredicate allowed) {
    ClaimSearch search =
        new ClaimSearch(node, shape, scorer, allowed, new Budget(STEPS), devices -> true);
    return search.serve(0) ? search.result() : null;
  }

  private int[][] result() {
    return Arrays.stream(chosen)
        .map(devices -> Arrays.stream(devices).sorted().toArray())
        .toArray(int[][]::new);
  }

  private boolean serve(int step) {
    if (step == order.length) {
      return visitor.test(result());
    }
    int claim = order[step];
    // Each option holds the added charge above the rank, so that one sort orders by both.
    long[] options = new long[ranked[claim].length];
    int size = 0;
    for (int rank = 0; rank < options.length; rank++) {
      int device = ranked[claim][rank];
      long before = loads.charge(device);
      loads.add(claim, device, 1);
      if (loads.fits(device)) {
        options[size++] = (loads.charge(device) - before) << Integer.SIZE | rank;
      }
      loads.add(claim, device, -1);
    }
    return pick(
        step,
        Arrays.stream(options, 0, size)
            .sorted()
            .mapToInt(option -> ranked[claim][(int) option])
            .toArray(),
        0,
        0);
  }

  private boolean pick(int step, int[] options, int from, int picked) {
    int claim = order[step];
    int missing = chosen[claim].length - picked;
    if (missing == 0) {
      return serve(step + 1);
    }
    for (int i = from; i + missing <= options.length && budget.spend(1); i++) {
      if (!hasTwinAmong(options, from, i)) {
        chosen[claim][picked] = options[i];
        loads.add(claim, options[i], 1);
        if (pick(step, options, i + 1, picked + 1)) {
          return true;
        }
        loads.add(claim, options[i], -1);
      }
    }
    return false;
  }

  /** Returns whether a device just like {@code options[at]} was already tried in its place. */
  private boolean hasTwinAmong(int[] options, int from, int at) {
    int device = options[at];
    return Arrays.stream(options, from, at)
        .anyMatch(
            other -> loads.areLoadedAlike(device, other) && traits(device).equals(traits(other)));
  }

  private List<Object> traits(int device) {
    Gpu gpu = node.gpu(device);
    return List.of(
        gpu.vendor(),
        gpu.model(),
        gpu.memoryBytes(),
        gpu.slots(),
        gpu.computeMode(),
        gpu.isUsedOutside(),
        numaMatters ? gpu.numaNode() : OptionalInt.empty(),
        node.free(device, NodeState.SHARE),
        node.free(device, NodeState.MEMORY),
        node.free(device, NodeState.SLOTS));
  }
}
