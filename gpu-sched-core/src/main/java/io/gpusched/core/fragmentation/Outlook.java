package io.gpusched.core.fragmentation;

import com.google.common.collect.Multiset;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.ResourceIds;
import io.gpusched.core.ledger.Shape;
import io.gpusched.request.GpuClaim;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** All that one lesson taught: what free room is worth if requests go on as they have of late. */
final class Outlook {
  /** The most host resources that are weighed. CPU and memory come first. */
  private static final int MOST_RESOURCES = 8;

  final DeviceWorth worth;
  final Shortage[] shortages;
  final Scarcity scarcity;

  /** From 0 if no work ends to 1 if it ends as fast as it comes. */
  final double turnover;

  Outlook(Multiset<Shape> replicas, Fleet fleet, double turnover) {
    this.turnover = turnover;
    double[] requestsByShare = new double[DeviceWorth.WHOLE + 1];
    List<Wish> mix = new ArrayList<>();
    double demand = 0;
    for (Shape shape : replicas.elementSet()) {
      int count = replicas.count(shape);
      double gpus = 0;
      for (GpuClaim claim : shape.request().claims()) {
        int share = shape.chargeVaries() ? fleet.share(shape, claim) : claim.shareMillis();
        requestsByShare[share] += (double) count * claim.count();
        gpus += (double) claim.count() * share / DeviceWorth.WHOLE;
      }
      mix.add(new Wish(shape, gpus, gpus * count));
      demand += gpus * count;
    }
    double total = demand;
    mix.replaceAll(wish -> new Wish(wish.shape(), wish.gpus(), wish.weight() / total));
    int[] resourceIds =
        IntStream.range(0, fleet.resourceCount())
            .filter(id -> id != ResourceIds.GPU)
            .filter(id -> mix.stream().anyMatch(wish -> wish.shape().amount(id) > 0))
            .limit(MOST_RESOURCES)
            .toArray();
    worth = new DeviceWorth(requestsByShare);
    shortages =
        Arrays.stream(resourceIds).mapToObj(id -> new Shortage(id, mix)).toArray(Shortage[]::new);
    scarcity = new Scarcity(mix, fleet, resourceIds);
  }

  /** Returns the appraisal of a room, given any one of its nodes. */
  Appraisal appraise(Room room, NodeState node) {
    Appraisal appraisal = room.appraisal;
    if (appraisal == null || !appraisal.isBy(this)) {
      appraisal = new Appraisal(this, room.kind, node);
      room.appraisal = appraisal;
    }
    return appraisal;
  }
}
