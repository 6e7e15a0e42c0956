package io.gpusched.benchmarks.trace;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/** A cluster, and the pods that arrive at it, in order. */
public record PodTrace(List<Machine> machines, List<Pod> pods) implements Serializable {
  /** The cluster's GPU capacity, in thousandths of a device. */
  public long gpuMillis() {
    return machines.stream().mapToLong(Machine::gpus).sum() * Pod.WHOLE;
  }

  /** The same cluster with only the first pods. */
  public PodTrace first(int count) {
    return new PodTrace(machines, List.copyOf(pods.subList(0, Math.min(count, pods.size()))));
  }

  /** The same trace with each share rounded up to a whole GPU, for peers that cannot share one. */
  public PodTrace wholeGpus() {
    return new PodTrace(machines, pods.stream().map(Pod::roundedUp).toList());
  }

  /**
   * The same trace with each pod's CPU, memory and share lowered a little, so that no two are
   * alike.
   */
  public PodTrace allDifferent() {
    Random random = new Random(1);
    List<Pod> varied = new ArrayList<>();
    for (Pod pod : pods) {
      int share = pod.shareMillis();
      varied.add(
          new Pod(
              pod.name(),
              pod.cpuMillis() - random.nextLong(pod.cpuMillis() / 5 + 1),
              pod.memoryMib() - random.nextLong(pod.memoryMib() / 5 + 1),
              pod.gpus(),
              share == Pod.WHOLE ? share : share - random.nextInt(share / 5 + 1)));
    }
    return new PodTrace(machines, varied);
  }

  /** The machines and the pods, each list repeated. */
  public PodTrace times(int copies) {
    List<Machine> moreMachines = new ArrayList<>();
    List<Pod> morePods = new ArrayList<>();
    for (int copy = 0; copy < copies; copy++) {
      for (Machine machine : machines) {
        moreMachines.add(machine.named(machine.name() + "-" + copy));
      }
      for (Pod pod : pods) {
        morePods.add(pod.named(pod.name() + "-" + copy));
      }
    }
    return new PodTrace(moreMachines, morePods);
  }
}
