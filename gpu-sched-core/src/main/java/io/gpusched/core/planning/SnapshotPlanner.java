package io.gpusched.core.planning;

import com.google.common.collect.Lists;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.GpuUsage;
import io.gpusched.cluster.Node;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.placement.GangPlacer;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.placement.Placer;
import io.gpusched.placement.Plan;
import io.gpusched.preemption.PreemptionPlanner;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Workload;
import java.lang.ref.SoftReference;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Answers the stand-alone calls, on a ledger that it builds from the values it is given. */
public final class SnapshotPlanner implements Placer, PreemptionPlanner {
  private final Settings settings;

  /** The ledger of the last call. A call takes it out, so threads never share one. */
  private final AtomicReference<@Nullable SoftReference<LoadedSnapshot>> last =
      new AtomicReference<>();

  public SnapshotPlanner(Settings settings) {
    this.settings = settings;
  }

  @Override
  public Plan place(ClusterSnapshot snapshot, Workload workload) {
    return answer(snapshot, loaded -> loaded.plan(workload, Set.of()));
  }

  @Override
  public Plan plan(ClusterSnapshot snapshot, Workload workload) {
    return answer(snapshot, loaded -> loaded.plan(workload, Set.of(Preview.Means.VICTIMS)));
  }

  @Override
  public Plan consolidate(ClusterSnapshot snapshot, Workload workload) {
    return answer(snapshot, loaded -> loaded.plan(workload, Set.of(Preview.Means.MOVES)));
  }

  @Override
  public Plan repair(ClusterSnapshot snapshot, AllocationId id) {
    return answer(snapshot, loaded -> loaded.repair(id));
  }

  @Override
  public Allocation grow(ClusterSnapshot snapshot, AllocationId id) {
    return answer(snapshot, loaded -> loaded.grow(id));
  }

  @Override
  public Optional<List<Gpu>> chooseGpus(List<GpuUsage> gpus, Request request) {
    Ledger ledger = new Ledger();
    NodeState node =
        ledger.putNode(Node.builder("host").gpus(Lists.transform(gpus, GpuUsage::gpu)).build());
    gpus.forEach(node::occupy);
    GangPlacer placer = settings.placerFor(ledger);
    Demand demand =
        ledger
            .demands()
            .open(Workload.of("request", request.toBuilder().resources(Resources.none()).build()));
    if (!Fit.hasRoom(node, demand.shape(0))) {
      return Optional.empty();
    }
    placer.strategies().learner().learn(demand.groups(), 0);
    Demand narrowest =
        ledger.models().smallestInstancesFirst(demand).stream()
            .map(narrow -> narrow.apply(demand))
            .filter(variant -> Fit.hasRoom(node, variant.shape(0)))
            .findFirst()
            .orElse(demand);
    Booking booking = placer.strategies().policyFor(demand).booking(node, narrowest, 0);
    return Optional.of(Arrays.stream(booking.devices()).mapToObj(node::gpu).toList());
  }

  private <T> T answer(ClusterSnapshot snapshot, Function<LoadedSnapshot, T> question) {
    LoadedSnapshot loaded = load(snapshot);
    T answer = question.apply(loaded);
    last.set(new SoftReference<>(loaded));
    return answer;
  }

  private LoadedSnapshot load(ClusterSnapshot snapshot) {
    SoftReference<LoadedSnapshot> kept = last.getAndSet(null);
    LoadedSnapshot loaded = kept == null ? null : kept.get();
    return loaded != null && loaded.advanceTo(snapshot)
        ? loaded
        : new LoadedSnapshot(snapshot, settings);
  }
}
