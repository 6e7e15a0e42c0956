package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Multimaps;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Domain;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.ledger.Windows;
import io.gpusched.core.ranking.Scan;
import io.gpusched.placement.FitTest;
import io.gpusched.resource.Resources;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Places single replicas: the ledger's fit test, the host's on top, and a strategy to choose. */
public final class ReplicaPlacer {
  private final NodeTable nodes;
  private final Transaction transaction;
  private final Windows windows;
  private final @Nullable FitTest hostTest;
  private long tests;

  public ReplicaPlacer(Ledger ledger, @Nullable FitTest hostTest) {
    nodes = ledger.nodes();
    transaction = ledger.transaction();
    windows = ledger.windows();
    this.hostTest = hostTest;
  }

  /** Returns how many nodes have been tested so far, which is how searches measure their work. */
  public long tests() {
    return tests;
  }

  /** Returns whether a fit may depend on what else is on a node, beyond the room that it takes. */
  public boolean dependsOnNeighbors() {
    return hostTest != null || windows.countsGpus();
  }

  public boolean fits(NodeState node, Demand demand, int replica) {
    tests++;
    return Fit.hasRoom(node, demand.shape(replica)) && admits(node, demand, replica);
  }

  private boolean admits(NodeState node, Demand demand, int replica) {
    return Fit.obstacle(node, demand) == null
        && windows.obstacle(node, demand, replica) == null
        && (hostTest == null || hostTest.fits(viewOf(node, demand, replica)));
  }

  private FitView viewOf(NodeState node, Demand demand, int replica) {
    return new FitView(node, demand.workload(), replica, transaction);
  }

  /** Returns the best place for a replica, not yet booked, or null if there is none. */
  public @Nullable Booking best(Demand demand, int replica, Strategy strategy, Domain domain) {
    Predicate<NodeState> fits = candidate -> fits(candidate, demand, replica);
    NodeState node = strategy.bestNode(demand, replica, domain, nodes.all().size(), fits);
    if (node == null) {
      return null;
    }
    if (hostTest != null && hostTest.penalty(viewOf(node, demand, replica)) > 0) {
      double top = strategy.nodes().of(node, demand, replica);
      Predicate<NodeState> ties =
          fits.and(other -> strategy.nodes().of(other, demand, replica) >= top);
      node =
          requireNonNull(
              Scan.best(
                  domain.nodes(),
                  ties,
                  other -> -hostTest.penalty(viewOf(other, demand, replica))));
    }
    Booking booking = strategy.booking(node, demand, replica);
    if (!strategy.linked() || !booking.shape().spansDevices()) {
      return booking;
    }
    // Links decide only within a model, or they would draw all such work to the dearest GPUs.
    String model = node.gpu(booking.devices()[0]).model().orElse("");
    if (!nodes.inventory().links(model, booking.shape().claim(0).count())
        || booking.sharesOne(Gpu::linkGroup)) {
      return booking;
    }
    Domain ofModel = nodes.withModel(model);
    Predicate<NodeState> isLinked =
        other -> strategy.booking(other, demand, replica).sharesOne(Gpu::linkGroup);
    NodeState linked =
        strategy.bestNode(
            demand, replica, domain, nodes.all().size(), fits.and(ofModel::contains).and(isLinked));
    return linked == null ? booking : strategy.booking(linked, demand, replica);
  }

  /**
   * Books the replicas one by one in the open trial, each in its best place.
   *
   * @param placed receives the bookings
   * @return the first replica that found no place, or -1 if all did
   */
  public int bookAll(
      Demand demand, int[] replicas, Strategy strategy, Domain domain, List<Booking> placed) {
    for (int replica : replicas) {
      Booking booking = best(demand, replica, strategy, domain);
      if (booking == null) {
        return replica;
      }
      transaction.book(booking);
      placed.add(booking);
    }
    return -1;
  }

  /** Returns whether a workload's tentative bookings fit exactly where they are, quota included. */
  public boolean fitExactly(List<Booking> bookings) {
    Demand demand = bookings.get(0).demand();
    if (!mayTake(bookings)) {
      return false;
    }
    try (Transaction.Trial trial = transaction.begin()) {
      for (Booking booking : bookings) {
        if (!Fit.hasRoom(booking) || !admits(booking.node(), demand, booking.replica())) {
          return false;
        }
        transaction.book(booking);
      }
      return !mixesModels(bookings);
    }
  }

  /** Returns whether bookings are within quota, and within one domain if they must be. */
  boolean mayTake(List<Booking> bookings) {
    String label = bookings.get(0).demand().sameLabel();
    return isWithinQuota(bookings)
        && (label == null || TopologyPlacer.spreadOf(bookings, label) == 1);
  }

  /** Reserved room can come to mix models, when one of its nodes is given other devices. */
  private boolean mixesModels(List<Booking> bookings) {
    Demand demand = bookings.get(0).demand();
    if (bookings.size() == 1
        || nodes.inventory().models().size() < 2
        || demand.workload().constraints().allowsMixedModels()) {
      return false;
    }
    return Multimaps.index(bookings, Booking::shape).asMap().values().stream()
        .anyMatch(
            equal ->
                equal.size() > 1
                    && equal.stream().flatMap(ReplicaPlacer::modelsOf).distinct().count() > 1);
  }

  private static Stream<String> modelsOf(Booking booking) {
    return Arrays.stream(booking.devices())
        .mapToObj(device -> Resources.gpuModel(booking.node().gpu(device).model().orElse("")));
  }

  /** Returns whether a workload's queues can be charged for these bookings. */
  public static boolean isWithinQuota(List<Booking> bookings) {
    return bookings.get(0).demand().quota().admits(Booking.charge(bookings));
  }

  /** Returns the bookings by replica number. */
  public static List<Booking> inReplicaOrder(List<Booking> bookings) {
    return bookings.stream().sorted(Comparator.comparingInt(Booking::replica)).toList();
  }
}
