package io.gpusched.core.fragmentation;

import io.gpusched.cluster.Gpu;
import io.gpusched.core.ledger.DeviceKind;
import io.gpusched.core.ledger.NodeKind;
import io.gpusched.core.ledger.Shape;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What is worth keeping for the requests that fit in few places: devices that choosy requests need,
 * and nodes with enough unused devices for a request that needs several. Each such request counts
 * by its part of the demand, over the part of the cluster that could serve it.
 */
final class Scarcity {
  /** The most kinds of request for several devices that are told apart. */
  private static final int MOST_WIDE = 32;

  /** A kind of request, and how hard it presses on the room that suits it. */
  record Pressure(Shape shape, double amount) {}

  /**
   * What one kind of node is wanted for.
   *
   * @param byDevice the pressure of choosy requests on each device
   * @param wide the requests for several whole devices that it could hold, the smallest first
   */
  record Terms(List<Double> byDevice, List<Pressure> wide) {}

  private final int[] resourceIds;
  private final List<Pressure> choosy = new ArrayList<>();
  private final List<Pressure> wide = new ArrayList<>();
  private final Map<DeviceKind, Double> byDevice = new HashMap<>();
  private final Map<NodeKind, Terms> byKind = new HashMap<>();

  Scarcity(List<RequestKind> mix, Fleet fleet, int[] resourceIds) {
    this.resourceIds = resourceIds;
    List<RequestKind> wideRequests = new ArrayList<>();
    for (RequestKind request : mix) {
      long suitable = fleet.gpusFor(request.shape(), request.shape().claim(0));
      if (suitable > 0 && suitable < fleet.gpus()) {
        choosy.add(
            new Pressure(
                request.shape(), request.weight() * (double) fleet.gpus() / (double) suitable));
      }
      if (request.shape().wholeDevices() > 1) {
        wideRequests.add(request);
      }
    }
    // The heaviest kinds stand for the rest.
    wideRequests.sort(Comparator.comparingDouble(request -> -request.weight()));
    List<RequestKind> heaviest = wideRequests.subList(0, Math.min(MOST_WIDE, wideRequests.size()));
    double scale = weight(wideRequests) / weight(heaviest);
    for (RequestKind request : heaviest) {
      long suitable = fleet.gpusOnNodesFor(request.shape(), resourceIds);
      if (suitable > 0) {
        wide.add(
            new Pressure(
                request.shape(),
                scale * request.weight() * (double) fleet.gpus() / (double) suitable));
      }
    }
    wide.sort(Comparator.comparingInt(pressure -> pressure.shape.wholeDevices()));
  }

  Terms termsOf(NodeKind kind) {
    Terms terms = byKind.get(kind);
    if (terms == null) {
      List<Double> devices = new ArrayList<>();
      for (int device = 0; device < kind.gpus().size(); device++) {
        Gpu gpu = kind.gpus().get(device);
        devices.add(byDevice.computeIfAbsent(kind.device(device), absent -> pressureOn(gpu)));
      }
      List<Pressure> held = new ArrayList<>(wide);
      held.removeIf(pressure -> !kind.couldHold(pressure.shape, resourceIds));
      terms = new Terms(devices, held);
      byKind.put(kind, terms);
    }
    return terms;
  }

  private double pressureOn(Gpu gpu) {
    double sum = 0;
    for (Pressure pressure : choosy) {
      Shape shape = pressure.shape;
      sum += DeviceKind.couldServe(gpu, shape, shape.claim(0)) ? pressure.amount : 0;
    }
    return sum;
  }

  private static double weight(List<RequestKind> requests) {
    return requests.stream().mapToDouble(RequestKind::weight).sum();
  }
}
