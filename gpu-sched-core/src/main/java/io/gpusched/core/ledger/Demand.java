package io.gpusched.core.ledger;

import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A workload in the form that one ledger reads: its replicas' shapes and its leaf queue. */
public final class Demand {
  private final Workload workload;
  private final QueueTable queues;

  /** One for each replica, or a single one if all are equal. */
  private final Shape[] shapes;

  private final long[] leastCharge;
  private final boolean chargeVaries;
  private QueueState leaf;

  Demand(Workload workload, Shape[] shapes, QueueTable queues) {
    this.workload = workload;
    this.shapes = shapes;
    this.queues = queues;
    leaf = queues.leafFor(workload.queue());
    boolean varies = false;
    for (Shape shape : shapes) {
      varies |= shape.chargeVaries();
    }
    chargeVaries = varies;
    if (size() == 1) {
      leastCharge = shapes[0].leastCharge;
    } else {
      Tally total = new Tally();
      for (int replica = 0; replica < size(); replica++) {
        total.add(shape(replica).leastCharge, 1);
      }
      leastCharge = total.vector();
    }
  }

  public Workload workload() {
    return workload;
  }

  /** Returns the number of replicas. */
  public int size() {
    return workload.replicas().size();
  }

  public boolean isUniform() {
    return shapes.length == 1;
  }

  public Shape shape(int replica) {
    return shapes[isUniform() ? 0 : replica];
  }

  /** Returns the replica numbers, the hardest to place first and equal ones together. */
  public int[] hardestFirst() {
    if (isUniform()) {
      int[] replicas = new int[size()];
      Arrays.setAll(replicas, replica -> replica);
      return replicas;
    }
    Map<Shape, List<Integer>> byShape = new LinkedHashMap<>();
    for (int replica = 0; replica < size(); replica++) {
      byShape.computeIfAbsent(shapes[replica], shape -> new ArrayList<>()).add(replica);
    }
    return byShape.entrySet().stream()
        .sorted(
            Map.Entry.comparingByKey(
                Comparator.comparingLong((Shape shape) -> -shape.amount(ResourceIds.GPU))
                    .thenComparingLong(shape -> -shape.amount(ResourceIds.CPU))
                    .thenComparingLong(shape -> -shape.amount(ResourceIds.MEMORY))))
        .flatMapToInt(entry -> entry.getValue().stream().mapToInt(Integer::intValue))
        .toArray();
  }

  /** Returns the least that any placement charges a queue. Callers must not change it. */
  public long[] leastCharge() {
    return leastCharge;
  }

  /** Returns a charge that no placement passes. Callers must not change it. */
  public long[] mostCharge() {
    if (!chargeVaries) {
      return leastCharge;
    }
    long[] most = leastCharge.clone();
    most[ResourceIds.GPU] =
        workload.replicas().stream()
            .flatMap(replica -> replica.claims().stream())
            .mapToLong(claim -> 1000L * claim.count())
            .sum();
    return most;
  }

  public boolean chargeVaries() {
    return chargeVaries;
  }

  /** Returns the leaf that it is charged to under the present tree. */
  public QueueState leaf() {
    if (leaf.retired) {
      leaf = queues.leafFor(workload.queue());
    }
    return leaf;
  }

  /** Returns whether the present tree takes new work in its queue. */
  public boolean hasQueue() {
    return leaf().open && leaf.path().equals(workload.queue());
  }

  /** Returns how many replicas of its group one node may hold. */
  public int maxPerNode() {
    return workload.constraints().maxPerNode().orElse(Integer.MAX_VALUE);
  }

  String group() {
    return workload.constraints().group().orElse(workload.id());
  }
}
