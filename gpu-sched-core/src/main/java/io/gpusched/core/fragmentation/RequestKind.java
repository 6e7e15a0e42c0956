package io.gpusched.core.fragmentation;

import io.gpusched.core.ledger.Shape;

/**
 * One kind of request in the mix.
 *
 * @param gpus the GPUs that one replica takes
 * @param weight its part of the mix's demand for GPUs, from 0 to 1
 */
record RequestKind(Shape shape, double gpus, double weight) {
  /** Returns how much of a host resource it needs for each GPU. */
  double perGpu(int resourceId) {
    return (double) shape.amount(resourceId) / gpus;
  }
}
