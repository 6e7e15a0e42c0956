package io.gpusched.core.fragmentation;

import java.util.Arrays;

/**
 * What the free part of one device is worth, in GPUs, given the shares that requests ask for.
 *
 * <p>Each share gets a price: the part of a device that it really uses up when the whole mix is
 * packed as tightly as can be. A share of 0.8 that nothing can join costs a whole device, and one
 * of 0.1 that always finds a gap costs nothing. Free room is worth the dearest set of shares that
 * fits in it.
 *
 * <p>The prices are the dual of the bin-packing linear program, smoothed so that iterative scaling
 * finds them. Each way to fill a device is drawn with odds {@code exp(sum of prices /
 * TEMPERATURE)}, and a share's price rises while it is drawn less often than it is asked for.
 */
final class DeviceWorth {
  /** A whole device, in thousandths. */
  static final int WHOLE = 1000;

  /** Shares are told apart to a hundredth of a device. */
  private static final int STEPS = 100;

  private static final int STEP = WHOLE / STEPS;
  private static final double TEMPERATURE = 0.01;
  private static final int ROUNDS = 30;
  private static final double DAMPING = 0.7;

  /** The part of the worth that goes by size alone, for shares that have not been seen yet. */
  private static final double BY_SIZE = 0.1;

  private final double[] byStep = new double[STEPS + 1];

  /** Prices the shares, given how many requests there were for each, by thousandths. */
  DeviceWorth(double[] requestsByShare) {
    double[] requests = new double[STEPS];
    for (int share = STEP; share < WHOLE; share++) {
      requests[share / STEP] += requestsByShare[share];
    }
    int[] sizes = new int[STEPS];
    int count = 0;
    for (int size = 1; size < STEPS; size++) {
      if (requests[size] > 0) {
        sizes[count++] = size;
      }
    }
    if (count == 0) {
      Arrays.setAll(byStep, step -> (double) step / STEPS);
      return;
    }
    double[] fillings = solve(Arrays.copyOf(sizes, count), requests);
    double full = StrictMath.log(fillings[STEPS]);
    Arrays.setAll(byStep, step -> StrictMath.log(fillings[step]) / full);
  }

  /** Returns the worth of this many free thousandths: from 0 for none to 1 for a whole device. */
  double of(int freeMillis) {
    return (1 - BY_SIZE) * byStep[freeMillis / STEP] + BY_SIZE * freeMillis / WHOLE;
  }

  /** Returns, for each amount of room, the summed odds of all the ways to fill it. */
  private static double[] solve(int[] sizes, double[] requests) {
    double asked = 0;
    for (int size : sizes) {
      asked += size * requests[size];
    }
    double[] odds = new double[STEPS];
    for (int size : sizes) {
      odds[size] = StrictMath.exp(size / (STEPS * TEMPERATURE)) * size * requests[size] / asked;
    }
    double[] fillings = fillings(sizes, odds);
    for (int round = 0; round < ROUNDS; round++) {
      double[] drawn = drawn(sizes, odds, fillings);
      double filled = 0;
      for (int size : sizes) {
        filled += size * drawn[size];
      }
      // Moves all prices by size, so that a whole device stays worth one.
      double shift = (1 / TEMPERATURE - StrictMath.log(fillings[STEPS])) / filled;
      for (int size : sizes) {
        double shortage = (requests[size] / asked) / (drawn[size] / filled);
        odds[size] *= StrictMath.exp(DAMPING * StrictMath.log(shortage) + shift * size);
      }
      fillings = fillings(sizes, odds);
    }
    return fillings;
  }

  private static double[] fillings(int[] sizes, double[] odds) {
    double[] fillings = new double[STEPS + 1];
    for (int room = 0; room <= STEPS; room++) {
      double sum = 1;
      for (int i = 0; i < sizes.length && sizes[i] <= room; i++) {
        sum += odds[sizes[i]] * fillings[room - sizes[i]];
      }
      fillings[room] = sum;
    }
    return fillings;
  }

  /**
   * Returns how many shares of each size a device that is filled by these odds holds on average.
   */
  private static double[] drawn(int[] sizes, double[] odds, double[] fillings) {
    double[] drawn = new double[STEPS];
    double[] reached = new double[STEPS + 1];
    reached[STEPS] = 1 / fillings[STEPS];
    for (int room = STEPS; room > 0; room--) {
      for (int i = 0; i < sizes.length && sizes[i] <= room; i++) {
        int size = sizes[i];
        double onward = reached[room] * odds[size];
        reached[room - size] += onward;
        drawn[size] += onward * fillings[room - size];
      }
    }
    return drawn;
  }
}
