package io.gpusched.core.ledger;

import com.google.common.primitives.Ints;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Window;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Chooses the nodes for a window of some GPUs. It takes first the GPUs that are sure to be free in
 * time, on the nodes that have most of them, so that they come together as far as they can.
 */
public final class WindowChoice {
  /**
   * A node with how many of its GPUs no other window takes, and how many of those are free in time.
   */
  private record Offer(String node, int available, int free) {}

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
          ledger.nodes().all().stream()
              .map(this::offerOf)
              .sorted(Comparator.comparingInt(offer -> -offer.free()))
              .toList();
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
