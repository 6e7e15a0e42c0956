package io.gpusched.core.fragmentation;

import java.util.List;

/**
 * The part of a node's free GPU that would go unused for want of one host resource.
 *
 * <p>A kind of request that needs {@code r} of the resource for each GPU, on a node that has {@code
 * x} for each, would leave {@code 1 - x / r} of the GPU unused. This is the mean square of that
 * over the mix: lighter requests make up for a small lack, and cannot for a large one.
 */
final class Shortage {
  private static final int BINS = 256;

  /** More than this many times the mean need counts as plenty. */
  private static final int PLENTY = 4;

  private final int resourceId;
  private final double plenty;

  /** By bin of {@code x}, the square's three coefficients, summed over the kinds that need more. */
  private final double[] terms = new double[3 * (BINS + 1)];

  /** Some kind in the mix must ask for the resource. */
  Shortage(int resourceId, List<RequestKind> mix) {
    this.resourceId = resourceId;
    double asking = 0;
    double need = 0;
    for (RequestKind request : mix) {
      asking += request.perGpu(resourceId) > 0 ? request.weight() : 0;
      need += request.weight() * request.perGpu(resourceId);
    }
    plenty = PLENTY * need / asking;
    for (RequestKind request : mix) {
      double perGpu = request.perGpu(resourceId);
      if (perGpu > 0) {
        int at = 3 * bin(perGpu);
        terms[at] += request.weight();
        terms[at + 1] -= 2 * request.weight() / perGpu;
        terms[at + 2] += request.weight() / (perGpu * perGpu);
      }
    }
    for (int at = terms.length - 4; at >= 0; at--) {
      terms[at] += terms[at + 3];
    }
  }

  int resourceId() {
    return resourceId;
  }

  /** Returns the part, from 0 to 1, that is lost with this much of the resource for each GPU. */
  double lost(double perGpu) {
    double x = Math.min(perGpu, plenty);
    int at = 3 * bin(x);
    return terms[at] + x * (terms[at + 1] + x * terms[at + 2]);
  }

  private int bin(double perGpu) {
    return (int) Math.min(BINS, perGpu / plenty * BINS);
  }
}
