package io.gpusched.core.planning;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Grant;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.core.preemption.Asker;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Plan;
import io.gpusched.placement.Reason;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;

/** Answers the stand-alone calls, each on a ledger that it builds from the values it is given. */
public final class SnapshotPlanner implements Placer, PreemptionPlanner {
  private final Settings settings;

  public SnapshotPlanner(Settings settings) {
    this.settings = settings;
  }

  @Override
  public Plan place(ClusterSnapshot snapshot, Workload workload) {
    return answer(snapshot, workload, Planner::proposeStart);
  }

  @Override
  public Plan plan(ClusterSnapshot snapshot, Workload workload) {
    return answer(snapshot, workload, Planner::propose);
  }

  @Override
  public Optional<List<Gpu>> chooseGpus(List<GpuUsage> gpus, Request request) {
    Ledger ledger = new Ledger();
    NodeState node =
        ledger.putNode(Node.builder("host").gpus(Lists.transform(gpus, GpuUsage::gpu)).build());
    gpus.forEach(node::occupy);
    GangPlacer placer = settings.placerFor(ledger);
    Demand demand =
        ledger.demand(
            Workload.of("request", request.toBuilder().resources(Resources.none()).build()));
    if (!Fit.hasRoom(node, demand.shape(0))) {
      return Optional.empty();
    }
    placer.strategies().observe(demand);
    Booking booking = placer.strategies().policyFor(demand).booking(node, demand, 0);
    return Optional.of(Arrays.stream(booking.devices()).mapToObj(node::gpu).toList());
  }

  private Plan answer(
      ClusterSnapshot snapshot, Workload workload, BiFunction<Planner, Asker, Proposal> question) {
    Planner planner = load(snapshot);
    Demand demand = planner.ledger().demand(workload);
    if (!demand.hasQueue()) {
      return Outcome.refusal(workload, Diagnosis.unknownQueue(workload));
    }
    planner.placer().strategies().observe(demand);
    Asker asker =
        new Asker(
            demand,
            snapshot.time(),
            workload.mayPreempt() ? null : Reason.MAY_NOT_PREEMPT,
            workload.wasPreemptedBefore());
    return new Explainer(planner, new EmptyCluster(planner))
        .plan(asker, question.apply(planner, asker));
  }

  private Planner load(ClusterSnapshot snapshot) {
    Ledger ledger = new Ledger();
    ledger.setQueues(snapshot.queues());
    snapshot.nodes().forEach(ledger::putNode);
    Planner planner = new Planner(ledger, settings, false);
    snapshot.allocations().stream()
        .sorted(Comparator.comparing(Allocation::startedAt))
        .forEach(
            allocation ->
                planner.placer().strategies().observe(ledger.restore(allocation).demand()));
    ledger.guessDevices(ledger.grants());
    for (Reservation reservation : snapshot.reservations()) {
      List<Grant> awaited =
          reservation.waitsFor().stream()
              .distinct()
              .map(ledger::grant)
              .filter(Objects::nonNull)
              .toList();
      List<Booking> bookings =
          withDevices(
              planner,
              ledger.described(ledger.demand(reservation.workload()), reservation.assignments()),
              awaited);
      ledger.reserve(bookings, awaited, reservation.isByWaiting(), snapshot.time());
    }
    ledger.guessDevices(ledger.reserves());
    return planner;
  }

  /** Gives devices to the replicas of a reservation that names none, from the room it waits for. */
  private static List<Booking> withDevices(
      Planner planner, List<Booking> bookings, List<Grant> awaited) {
    Transaction transaction = planner.ledger().transaction();
    try (Transaction.Trial trial = transaction.begin()) {
      awaited.forEach(transaction::lift);
      List<Booking> complete = new ArrayList<>();
      for (Booking booking : bookings) {
        Booking whole =
            booking.isUnplaced() && Fit.hasDevices(booking.node(), booking.shape())
                ? planner
                    .placer()
                    .strategies()
                    .roomiest()
                    .booking(booking.node(), booking.demand(), booking.replica())
                : booking;
        transaction.book(whole);
        complete.add(whole);
      }
      return complete;
    }
  }
}
