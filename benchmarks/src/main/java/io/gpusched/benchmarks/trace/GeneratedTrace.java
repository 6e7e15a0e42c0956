package io.gpusched.benchmarks.trace;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;

/**
 * A stand-in for the openb trace, the same on every run: as many nodes and pods, about as many
 * GPUs, and some 150 kinds of request of which a few are common and most are rare.
 */
public final class GeneratedTrace {
  private static final int PODS = 8152;
  private static final int[] SHARES = {100, 150, 200, 250, 300, 350, 450, 500, 600, 650, 750, 800};

  private final Random random = new Random(1);
  private final List<Machine> machines = new ArrayList<>();
  private final List<Pod> pods = new ArrayList<>();

  private GeneratedTrace() {}

  /** Generates the trace. */
  public static PodTrace create() {
    return new GeneratedTrace().generate();
  }

  private PodTrace generate() {
    addMachines(550, 96, 384, 8, "A100");
    addMachines(60, 128, 768, 8, "H100");
    addMachines(63, 48, 256, 4, "V100");
    addMachines(400, 96, 512, 2, "T4");
    addMachines(120, 24, 128, 2, "P100");
    addMachines(20, 8, 48, 1, "V100");
    addPods(0.13, 15, 0, false);
    addPods(0.38, 55, 1, true);
    addPods(0.48, 65, 1, false);
    addPods(0.002, 5, 2, false);
    addPods(0.002, 5, 4, false);
    addPods(0.006, 5, 8, false);
    Collections.shuffle(machines, random);
    Collections.shuffle(pods, random);
    return new PodTrace(List.copyOf(machines), List.copyOf(pods)).first(PODS);
  }

  private void addMachines(int count, long cpus, long memoryGib, int gpus, String model) {
    for (int i = 0; i < count; i++) {
      machines.add(
          new Machine("node-" + machines.size(), cpus * 1000, memoryGib * 1024, gpus, model));
    }
  }

  /**
   * Adds a part of all the pods, drawn from new kinds whose popularity falls off as one over rank.
   */
  private void addPods(double part, int kindCount, int gpus, boolean shared) {
    List<Pod> kinds = new ArrayList<>();
    for (int i = 0; i < kindCount; i++) {
      int share = gpus == 0 ? 0 : shared ? SHARES[random.nextInt(SHARES.length)] : Pod.WHOLE;
      double size = gpus == 0 ? 1.5 : gpus * share / 1000.0;
      long cpuMillis = 100 * Math.round(size * random.nextInt(30, gpus > 1 ? 120 : 200));
      long memoryMib = cpuMillis * random.nextInt(20, 50) / 10;
      kinds.add(new Pod("", cpuMillis, memoryMib, gpus, share));
    }
    for (int i = 0; i < Math.ceil(part * PODS); i++) {
      int rank = (int) Math.pow(kindCount + 1.0, random.nextDouble());
      pods.add(kinds.get(rank - 1).named("pod-" + pods.size()));
    }
  }
}
