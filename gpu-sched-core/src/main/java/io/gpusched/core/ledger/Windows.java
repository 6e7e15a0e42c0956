package io.gpusched.core.ledger;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Comparators;
import com.google.common.collect.ListMultimap;
import io.gpusched.check.Checks;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import java.time.Instant;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The windows of a ledger, and whom they keep out. A window takes a node whole, or a number of its
 * GPUs. Work <i>meets</i> a window if it is not of the window's queue, and may still run when the
 * window begins.
 */
public final class Windows {
  private final Map<String, Window> byId = new LinkedHashMap<>();
  private final ListMultimap<String, Window> byNode = ArrayListMultimap.create();
  private Instant now = Instant.EPOCH;
  private boolean countsGpus;
  private boolean ignored;

  Windows() {}

  public boolean isEmpty() {
    return byId.isEmpty();
  }

  public List<Window> all() {
    return List.copyOf(byId.values());
  }

  /** Returns those that take some or all of a node. Callers must not change the list. */
  public List<Window> on(NodeState node) {
    return byNode.isEmpty() || ignored ? List.of() : byNode.get(node.name());
  }

  /** Returns whether one may take part of a node, so that a fit depends on what else is there. */
  public boolean countsGpus() {
    return countsGpus;
  }

  /** Sets the time at which the work that is placed from now on would start. */
  public void setTime(Instant time) {
    now = time;
  }

  /** Replaces them all. */
  public void set(Collection<Window> windows) {
    byId.clear();
    byNode.clear();
    for (Window window : windows) {
      if (byId.put(window.id(), window) != null) {
        throw Checks.listedTwice("window", window.id());
      }
      nodesOf(window).forEach(node -> byNode.put(node, window));
    }
    countsGpus = windows.stream().anyMatch(window -> window.gpus() > 0);
  }

  public static Set<String> nodesOf(Window window) {
    return window.gpus() > 0 ? window.gpusByNode().keySet() : window.nodes();
  }

  /** Runs a search as if there were no windows. */
  public <T extends @Nullable Object> T ignoring(Supplier<T> search) {
    ignored = true;
    try {
      return search.get();
    } finally {
      ignored = false;
    }
  }

  /**
   * The windows that some replicas meet, by id, so that it stays true when their GPUs are chosen
   * again. As time passes, replicas come to meet more, and never fewer.
   */
  public record Met(Windows windows, Set<String> ids) {
    public static final Met NONE = new Met(new Windows(), Set.of());

    public boolean includes(Window window) {
      return ids.contains(window.id());
    }

    /** Returns whether they keep the replicas off a node, whatever else is there. */
    public boolean close(NodeState node) {
      return !ids.isEmpty()
          && windows.on(node).stream()
              .anyMatch(window -> includes(window) && takesAllOf(window, node));
    }

    /** Returns how many of a node's devices they leave to the replicas, with some work gone. */
    public int devicesLeft(NodeState node, Predicate<Booking> gone) {
      int left = Integer.MAX_VALUE;
      for (Window window : ids.isEmpty() ? List.<Window>of() : windows.on(node)) {
        if (includes(window) && window.until().isAfter(windows.now)) {
          left = Math.min(left, windows.devicesLeft(node, window, this::includes, gone));
        }
      }
      return left;
    }
  }

  /** Returns those that a demand's replicas would meet if they started now. */
  public Met metBy(Demand demand) {
    return byId.isEmpty() || ignored
        ? Met.NONE
        : new Met(
            this,
            byId.values().stream()
                .filter(window -> meets(demand, window))
                .map(Window::id)
                .collect(Collectors.toSet()));
  }

  private static boolean takesAllOf(Window window, NodeState node) {
    return window.nodes().contains(node.name())
        || window.gpusByNode().getOrDefault(node.name(), -1) >= node.kind().workingDevices();
  }

  /** Returns whether a window keeps a demand off a node, whatever else is there. */
  public boolean close(NodeState node, Demand demand) {
    return on(node).stream().anyMatch(window -> meets(demand, window) && takesAllOf(window, node));
  }

  /** Returns a window that keeps one more replica off a node, or null. */
  public @Nullable Window obstacle(NodeState node, Demand demand, int replica) {
    List<Window> windows = on(node);
    for (int i = 0; i < windows.size(); i++) {
      Window window = windows.get(i);
      if (meets(demand, window)) {
        // Its devices are not chosen yet, so each claim is taken to need unused ones.
        int devices =
            demand.shape(replica).request().claims().stream().mapToInt(GpuClaim::count).sum();
        if (takesAllOf(window, node)
            || (devices > 0 && devices > devicesLeft(node, window, demand))) {
          return window;
        }
      }
    }
    return null;
  }

  /** Returns whether work meets a window, on a node that has too little for both. */
  public boolean isInTheWay(Booking booking, Window window) {
    NodeState node = booking.node();
    return meets(window, booking.demand(), endOf(booking))
        && (takesAllOf(window, node)
            || (booking.shape().claimCount() > 0 && devicesLeft(node, window, null) < 0));
  }

  /** Returns whether a window would leave room for a booking that does not meet it, if that did. */
  public boolean leavesRoomFor(Booking booking, Window window) {
    return !takesAllOf(window, booking.node())
        && (booking.devices().length == 0
            || booking.devices().length <= devicesLeft(booking.node(), window, booking.demand()));
  }

  /**
   * Returns how many of a node's devices are neither set aside nor in use when a window begins. A
   * queue's own work counts only beyond what is set aside for it, and what is set aside for a
   * demand's queue is left for that demand.
   */
  int devicesLeft(NodeState node, Window window, @Nullable Demand demand) {
    return devicesLeft(
        node, window, other -> demand == null || !isFor(other, demand), booking -> false);
  }

  private int devicesLeft(
      NodeState node, Window window, Predicate<Window> binds, Predicate<Booking> gone) {
    Instant begins = Comparators.max(window.from(), now);
    Map<Window, BitSet> usedByOwner = new LinkedHashMap<>();
    for (Window other : on(node)) {
      if (!other.from().isAfter(begins) && other.until().isAfter(begins) && binds.test(other)) {
        usedByOwner.put(other, new BitSet());
      }
    }
    BitSet usedByOthers = new BitSet();
    for (Booking booking : node.bookings()) {
      if (booking.counts() && !gone.test(booking) && mayRunAt(window.from(), endOf(booking))) {
        BitSet used =
            usedByOwner.entrySet().stream()
                .filter(entry -> isFor(entry.getKey(), booking.demand()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElse(usedByOthers);
        Arrays.stream(booking.devices()).forEach(used::set);
      }
    }
    int left = node.kind().workingDevices() - usedByOthers.cardinality();
    for (Map.Entry<Window, BitSet> aside : usedByOwner.entrySet()) {
      left -=
          Math.max(
              aside.getKey().gpusByNode().getOrDefault(node.name(), 0),
              aside.getValue().cardinality());
    }
    return left;
  }

  /** Returns whether work that ends at a time, or at no known time, meets a window. */
  public boolean meets(Window window, Demand demand, @Nullable Instant end) {
    return window.until().isAfter(now) && mayRunAt(window.from(), end) && !isFor(window, demand);
  }

  private boolean meets(Demand demand, Window window) {
    return meets(window, demand, endOf(demand));
  }

  /** Work that has outlived its time limit still runs now. */
  private boolean mayRunAt(Instant time, @Nullable Instant end) {
    return end == null || end.isAfter(time) || !now.isBefore(time);
  }

  private @Nullable Instant endOf(Booking booking) {
    return booking.owner() instanceof AllocationState work
        ? work.endsAt()
        : endOf(booking.demand());
  }

  /** Replicas that join running work end with it. */
  private @Nullable Instant endOf(Demand demand) {
    Anchor anchor = demand.anchor();
    return anchor != null
        ? anchor.base().endsAt()
        : demand.workload().timeLimit().map(now::plus).orElse(null);
  }

  private static boolean isFor(Window window, Demand demand) {
    return window.queue().isPresent()
        && QueueTree.contains(window.queue().get(), demand.workload().queue());
  }
}
