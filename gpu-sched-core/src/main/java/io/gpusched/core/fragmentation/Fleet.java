package io.gpusched.core.fragmentation;

import io.gpusched.cluster.Gpu;
import io.gpusched.core.ledger.DeviceKind;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.NodeKind;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import java.util.HashMap;
import java.util.Map;

/** The kinds of node and device that a cluster had at one moment, however full they were. */
final class Fleet {
  /** One device of a kind, and how many there are. */
  private record Stock(Gpu gpu, long count) {}

  private final Map<NodeKind, Integer> nodes;
  private final Map<DeviceKind, Stock> devices = new HashMap<>();
  private final long gpus;

  Fleet(Map<NodeKind, Integer> nodes) {
    this.nodes = nodes;
    nodes.forEach(
        (kind, count) -> {
          for (int device = 0; device < kind.gpus().size(); device++) {
            devices.merge(
                kind.device(device),
                new Stock(kind.gpus().get(device), count),
                (one, other) -> new Stock(one.gpu, one.count + other.count));
          }
        });
    gpus = devices.values().stream().mapToLong(Stock::count).sum();
  }

  long gpus() {
    return gpus;
  }

  /** Returns how many devices could serve a claim. */
  long gpusFor(Shape shape, GpuClaim claim) {
    long count = 0;
    for (Stock stock : devices.values()) {
      count += DeviceKind.couldServe(stock.gpu, shape, claim) ? stock.count : 0;
    }
    return count;
  }

  /** Returns how many devices there are on the nodes that could hold a shape. */
  long gpusOnNodesFor(Shape shape, int[] resourceIds) {
    long count = 0;
    for (Map.Entry<NodeKind, Integer> entry : nodes.entrySet()) {
      NodeKind kind = entry.getKey();
      count +=
          kind.couldHold(shape, resourceIds) ? (long) entry.getValue() * kind.gpus().size() : 0;
    }
    return count;
  }

  /** Returns the thousandths of a device that a claim takes, on average over those that suit it. */
  int share(Shape shape, GpuClaim claim) {
    long sum = 0;
    long count = 0;
    for (Stock stock : devices.values()) {
      if (DeviceKind.couldServe(stock.gpu, shape, claim)) {
        sum += stock.count * Fit.charge(stock.gpu, claim);
        count += stock.count;
      }
    }
    return (int) Math.max(1, count == 0 ? claim.shareMillis() : sum / count);
  }
}
