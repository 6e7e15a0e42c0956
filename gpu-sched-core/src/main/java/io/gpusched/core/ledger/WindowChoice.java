package io.gpusched.core.ledger;

import com.google.common.collect.Streams;
import com.google.common.primitives.Ints;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.placement.Window;
import io.gpusched.request.Request;
import io.gpusched.workload.Constraints;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Chooses the nodes for a window of some GPUs. It takes first the GPUs that are sure to be free in
 * time, on the nodes that have most of them, so that they come together as far as they can.
 */
public final class WindowChoice {
  /**
   * A node with how many of its GPUs no other window takes, and how many of those are free in time.
   */
  private record Offer(String node, int available, int free) {}

  private static final Comparator<Offer> MOST_FREE_FIRST =
      Comparator.comparingInt(offer -> -offer.free());

  private final Ledger ledger;
  private final Window window;
  private final Map<String, Integer> chosen = new HashMap<>();
  private int lacking;

  private WindowChoice(Ledger ledger, Window window) {
    this.ledger = ledger;
    this.window = window;
    lacking = window.gpus();
  }

  /** Returns a window with the GPUs that it has and that still suit, and others for the rest. */
  public static Window complete(Window window, Ledger ledger) {
    return window.gpus() == 0 ? window : new WindowChoice(ledger, window).run();
  }

  /**
   * Returns a window that has given up GPUs which are not sure to be free in time, for any that are
   * free now. On a full cluster it so gets the first that are released, wherever they are.
   */
  public static Window improve(Window window, Ledger ledger) {
    Map<String, Integer> doubtful = new TreeMap<>();
    window
        .gpusByNode()
        .forEach(
            (name, count) -> {
              NodeState node = ledger.nodes().get(name);
              int lack = node == null ? 0 : -ledger.windows().devicesLeft(node, window, null);
              if (lack > 0) {
                doubtful.put(name, Math.min(count, lack));
              }
            });
    return doubtful.isEmpty() ? window : new WindowChoice(ledger, window).trade(doubtful);
  }

  private Window trade(Map<String, Integer> doubtful) {
    chosen.putAll(window.gpusByNode());
    int wanted = doubtful.values().stream().mapToInt(count -> count).sum();
    lacking = wanted;
    Room gpu = ledger.demands().shapeOf(Request.gpus(1), Constraints.none()).room();
    Streams.stream(ledger.nodes().cluster().levelsHolding(gpu, Holding.NO_VICTIM + 1, false))
        .map(RoomLevel::node)
        .sorted(Comparator.comparingLong(NodeState::order))
        .map(this::offerOf)
        .sorted(MOST_FREE_FIRST)
        .forEach(offer -> take(offer.node(), offer.free()));
    int gained = wanted - lacking;
    for (Map.Entry<String, Integer> node : doubtful.entrySet()) {
      int given = Math.min(gained, node.getValue());
      gained -= given;
      chosen.merge(node.getKey(), -given, (had, less) -> had + less == 0 ? null : had + less);
    }
    return window.toBuilder().gpusByNode(chosen).build();
  }

  /** Returns how many of a window's GPUs have no node. */
  public static int shortfall(Window window) {
    return window.gpus() - window.gpusByNode().values().stream().mapToInt(count -> count).sum();
  }

  private Window run() {
    window
        .gpusByNode()
        .forEach(
            (name, count) -> {
              NodeState node = ledger.nodes().get(name);
              take(name, node == null ? 0 : Math.min(count, available(node)));
            });
    if (lacking > 0) {
      List<Offer> offers =
          ledger.nodes().all().stream().map(this::offerOf).sorted(MOST_FREE_FIRST).toList();
      for (int next = 0; lacking > 0 && next < offers.size(); next++) {
        // The rest goes to the fullest node that holds it, which leaves emptier ones whole.
        Offer offer =
            offers.get(next).free() <= lacking
                ? offers.get(next)
                : tightest(offers.subList(next, offers.size()));
        take(offer.node(), offer.free());
      }
      offers.forEach(offer -> take(offer.node(), offer.available() - offer.free()));
    }
    return window.toBuilder().gpusByNode(chosen).build();
  }

  private Offer tightest(List<Offer> offers) {
    return offers.stream()
        .filter(offer -> offer.free() >= lacking)
        .min(Comparator.comparingInt(Offer::free))
        .orElseThrow();
  }

  private void take(String node, int most) {
    int count = Math.min(most, lacking);
    if (count > 0) {
      chosen.merge(node, count, Integer::sum);
      lacking -= count;
    }
  }

  private Offer offerOf(NodeState node) {
    int available = available(node) - chosen.getOrDefault(node.name(), 0);
    return new Offer(
        node.name(),
        available,
        Ints.constrainToRange(ledger.windows().devicesLeft(node, window, null), 0, available));
  }

  private int available(NodeState node) {
    if (!node.takesWork() || !node.node().gpus().stream().allMatch(this::suits)) {
      return 0;
    }
    int left = node.kind().workingDevices();
    for (Window other : ledger.windows().on(node)) {
      if (!other.id().equals(window.id())
          && other.from().isBefore(window.until())
          && window.from().isBefore(other.until())) {
        left -= other.gpusByNode().getOrDefault(node.name(), Node.MAX_GPUS);
      }
    }
    return Math.max(0, left);
  }

  private boolean suits(Gpu gpu) {
    return !gpu.isPartOfACard()
        && window
            .gpuModel()
            .map(model -> model.equalsIgnoreCase(gpu.model().orElse("")))
            .orElse(true);
  }
}
