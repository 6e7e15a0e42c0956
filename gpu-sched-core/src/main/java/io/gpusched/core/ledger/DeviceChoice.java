package io.gpusched.core.ledger;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Chooses the devices of one node for one replica, by a score. */
public final class DeviceChoice {
  /** Scores the devices of the node at hand. The highest wins, then NUMA, then the lowest index. */
  @FunctionalInterface
  public interface Scorer {
    double score(int device, int claim);
  }

  public static final Scorer LOWEST_INDEX = (device, claim) -> 0;

  private static final int[][] NONE = {};

  private DeviceChoice() {}

  /**
   * Returns the devices of each claim, or null if the claims do not fit.
   *
   * @param linked whether to take them from one link group where one has room
   */
  public static int @Nullable [][] choose(
      NodeState node, Shape shape, Scorer scorer, boolean linked) {
    if (shape.claimCount() == 0) {
      return NONE;
    }
    if (!shape.spansDevices() && !node.spansNumaNodes()) {
      return bestSingle(node, shape, scorer);
    }
    int[] ranked = ranked(node, shape, 0, scorer);
    List<IntPredicate> sets = NumaChoice.setsFor(shape, node, ranked);
    List<String> tried = new ArrayList<>(0);
    for (int i = 0; linked && shape.spansDevices() && i < ranked.length; i++) {
      Optional<String> group = node.gpu(ranked[i]).linkGroup();
      if (group.isPresent() && !tried.contains(group.get())) {
        tried.add(group.get());
        IntPredicate inGroup = device -> node.gpu(device).linkGroup().equals(group);
        int[][] devices =
            inFirstOf(sets.stream().map(inGroup::and).toList(), node, shape, scorer, ranked);
        if (devices != null) {
          return devices;
        }
      }
    }
    int[][] devices = inFirstOf(sets, node, shape, scorer, ranked);
    // The search has a budget, so end with the very search by which the fit test found room.
    return devices != null ? devices : inFirstOf(sets, node, shape, LOWEST_INDEX, ranked);
  }

  private static int @Nullable [][] inFirstOf(
      List<IntPredicate> sets, NodeState node, Shape shape, Scorer scorer, int[] ranked) {
    int[][] devices = null;
    for (int i = 0; devices == null && i < sets.size(); i++) {
      devices = among(node, shape, scorer, ranked, sets.get(i));
    }
    return devices;
  }

  /** Returns the devices that can take a claim, the best first. */
  static int[] ranked(NodeState node, Shape shape, int claim, Scorer scorer) {
    int[] devices = new int[node.deviceCount()];
    double[] scores = new double[devices.length];
    int size = 0;
    for (int device = 0; device < devices.length; device++) {
      if (Fit.takes(node, device, shape, shape.claim(claim))) {
        double score = scorer.score(device, claim);
        int at = size++;
        for (; at > 0 && scores[at - 1] < score; at--) {
          devices[at] = devices[at - 1];
          scores[at] = scores[at - 1];
        }
        devices[at] = device;
        scores[at] = score;
      }
    }
    return Arrays.copyOf(devices, size);
  }

  private static int @Nullable [][] bestSingle(NodeState node, Shape shape, Scorer scorer) {
    int best = -1;
    double bestScore = 0;
    for (int device = 0; device < node.deviceCount(); device++) {
      if (Fit.takes(node, device, shape, shape.claim(0))) {
        double score = scorer.score(device, 0);
        if (best < 0 || score > bestScore) {
          best = device;
          bestScore = score;
        }
      }
    }
    return best < 0 ? null : new int[][] {{best}};
  }

  private static int @Nullable [][] among(
      NodeState node, Shape shape, Scorer scorer, int[] ranked, IntPredicate allowed) {
    if (shape.claimCount() > 1) {
      return ClaimSearch.first(node, shape, scorer, allowed);
    }
    int[] devices = new int[shape.claim(0).count()];
    int found = 0;
    for (int i = 0; i < ranked.length && found < devices.length; i++) {
      if (allowed.test(ranked[i])) {
        devices[found++] = ranked[i];
      }
    }
    if (found < devices.length) {
      return null;
    }
    if (node.spansNumaNodes()) {
      devices =
          NumaChoice.best(
              node,
              Arrays.stream(ranked).filter(allowed).toArray(),
              found,
              device -> scorer.score(device, 0));
    }
    Arrays.sort(devices);
    return new int[][] {devices};
  }
}
