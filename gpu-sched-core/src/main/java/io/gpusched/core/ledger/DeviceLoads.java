package io.gpusched.core.ledger;

import io.gpusched.request.GpuClaim;
import java.util.Arrays;

/**
 * What the claims of one replica put on each device of a node, phase by phase. Each init claim has
 * a phase of its own, the main work has the last, and a device must carry the heaviest phase.
 */
final class DeviceLoads {
  private final NodeState node;
  private final Shape shape;
  private final int[] firstPhase;
  private final int[] lastPhase;
  private final long[][] loads;
  private final int[] wholeClaims;

  DeviceLoads(NodeState node, Shape shape) {
    this.node = node;
    this.shape = shape;
    int inits =
        (int)
            shape.request().claims().stream()
                .filter(claim -> claim.stage() == GpuClaim.Stage.INIT)
                .count();
    firstPhase = new int[shape.claimCount()];
    lastPhase = new int[shape.claimCount()];
    int phase = 0;
    for (int claim = 0; claim < shape.claimCount(); claim++) {
      GpuClaim.Stage stage = shape.claim(claim).stage();
      firstPhase[claim] = stage == GpuClaim.Stage.MAIN ? inits : phase;
      lastPhase[claim] = stage == GpuClaim.Stage.INIT ? phase++ : inits;
    }
    loads = new long[inits + 1][NodeState.PARTS * node.deviceCount()];
    wholeClaims = new int[node.deviceCount()];
  }

  /** Puts a claim on a device if {@code sign} is 1, and takes it off if it is -1. */
  void add(int claim, int device, int sign) {
    wholeClaims[device] += shape.claim(claim).takesAllOf(node.gpu(device)) ? sign : 0;
    for (int part = 0; part < NodeState.PARTS; part++) {
      long need = node.need(device, shape.claim(claim), part);
      for (int phase = firstPhase[claim]; phase <= lastPhase[claim]; phase++) {
        loads[phase][NodeState.PARTS * device + part] += sign * need;
      }
    }
  }

  long peak(int device, int part) {
    long peak = 0;
    for (long[] phase : loads) {
      peak = Math.max(peak, phase[NodeState.PARTS * device + part]);
    }
    return peak;
  }

  boolean fits(int device) {
    for (int part = 0; part < NodeState.PARTS; part++) {
      if (!Fit.within(peak(device, part), node.free(device, part))) {
        return false;
      }
    }
    return true;
  }

  long charge(int device) {
    return wholeClaims[device] > 0
        ? node.gpu(device).cardShareMillis()
        : Fit.charge(
            node.gpu(device),
            peak(device, NodeState.SHARE),
            peak(device, NodeState.MEMORY),
            peak(device, NodeState.SLOTS));
  }

  /** Returns whether two devices carry the same in every phase. */
  boolean areLoadedAlike(int one, int other) {
    int from = NodeState.PARTS * one;
    int otherFrom = NodeState.PARTS * other;
    return Arrays.stream(loads)
        .allMatch(
            phase ->
                Arrays.equals(
                    phase,
                    from,
                    from + NodeState.PARTS,
                    phase,
                    otherFrom,
                    otherFrom + NodeState.PARTS));
  }
}
