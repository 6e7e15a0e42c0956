package io.gpusched.core.fragmentation;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.gpusched.core.ledger.AllocationState;
import io.gpusched.core.ledger.Booking;
import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.DeviceChoice;
import io.gpusched.core.ledger.Fit;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.Shape;
import io.gpusched.core.ledger.Transaction;
import io.gpusched.core.ranking.FixedOrder;
import io.gpusched.core.ranking.Ranking;
import io.gpusched.core.ranking.Scan;
import io.gpusched.queue.QueueTree;
import io.gpusched.workload.Workload;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import net.jqwik.api.constraints.IntRange;

/** Every built-in policy's index finds the node that scoring every node would find. */
class IndexAgreesWithScanTest {
  @Property(tries = 120, seed = "6", shrinking = ShrinkingMode.OFF)
  void whileNodesAndWorkComeAndGoAndTrialsRollBack(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 60) int nodes) {
    Run run = new Run(new Random(seed), nodes);
    for (int step = 0; step < 300; step++) {
      run.step();
    }
    run.assertClassesAreAsIfBuiltAfresh();
  }

  private static final class Run {
    final Random random;
    final int names;
    final RandomCluster cluster;
    final Ledger ledger = new Ledger();
    final NodeClasses index = new NodeClasses(ledger.nodes());
    final List<AllocationState> running = new ArrayList<>();
    final List<Workload> earlier = new ArrayList<>();
    final LeastFragmentation learner = new LeastFragmentation(ledger);
    final List<Ranking> rankings =
        List.of(
            learner,
            FixedOrder.packed(ledger),
            FixedOrder.balanced(ledger),
            FixedOrder.firstFit(ledger));

    Run(Random random, int names) {
      this.random = random;
      this.names = names;
      cluster = new RandomCluster(random);
      ledger.setQueues(QueueTree.automatic());
      for (int i = 0; i < names; i++) {
        // Copies make classes of several nodes.
        NodeState twin =
            i > 0 && random.nextBoolean() ? ledger.nodes().at(random.nextInt(i)) : null;
        ledger.putNode(
            twin == null ? cluster.node("n" + i) : twin.node().toBuilder().name("n" + i).build());
      }
    }

    void step() {
      String name = "n" + random.nextInt(names);
      NodeState node = ledger.nodes().get(name);
      int action = random.nextInt(20);
      if (action == 0) {
        ledger.putNode(cluster.node(name));
      } else if (action == 1 && node != null) {
        var definition = node.node();
        ledger.removeNode(node);
        if (random.nextBoolean()) {
          ledger.putNode(definition);
        }
      } else if (action < 8 && !running.isEmpty()) {
        ledger.release(running.remove(random.nextInt(running.size())), Instant.EPOCH);
      } else {
        offer(nextWorkload(), action < 10);
      }
      index.catchUp();
    }

    /** Often one like an earlier one, since that is when an index answers from what it has kept. */
    Workload nextWorkload() {
      Workload fresh = cluster.workload();
      Workload workload =
          earlier.size() > 5 && random.nextInt(4) > 0
              ? earlier.get(random.nextInt(6)).toBuilder().id(fresh.id()).build()
              : fresh;
      earlier.add(workload);
      return workload;
    }

    void offer(Workload workload, boolean onlyATrial) {
      Demand demand = ledger.demands().open(workload);
      List<Booking> bookings = new ArrayList<>();
      if (!onlyATrial) {
        demand.groups().forEach(learner::observe);
      }
      try (Transaction.Trial trial = ledger.transaction().begin()) {
        if (onlyATrial) {
          running.stream()
              .filter(allocation -> random.nextBoolean())
              .forEach(ledger.transaction()::lift);
        }
        for (int replica = 0; replica < demand.size(); replica++) {
          Booking booking = best(demand, replica);
          if (booking == null) {
            return;
          }
          ledger.transaction().book(booking);
          bookings.add(booking);
        }
      }
      if (!onlyATrial) {
        ledger.actions().allocate(bookings, false, Map.of(), Instant.EPOCH);
        running.add(ledger.allocations().latestOf(workload.id()));
        ledger.commit();
      }
    }

    /** Checks every ranking, and follows one of them. */
    Booking best(Demand demand, int replica) {
      Shape shape = demand.shape(replica);
      Predicate<NodeState> fits =
          node -> Fit.hasRoom(node, shape) && Fit.obstacle(node, demand) == null;
      for (Ranking ranking : rankings) {
        assertThat(ranking.best(shape, fits))
            .as("%s for %s", ranking, demand.workload())
            .isSameAs(
                Scan.best(ledger.nodes().all(), fits, node -> ranking.nodeScore(node, shape)));
      }
      for (NodeState node : Iterables.filter(ledger.nodes().all(), fits::test)) {
        NodeValue ofItsClass = learner.valueOf(node);
        NodeValue ofItsOwn = new NodeValue(learner.model(), node.kind(), node);
        assertThat(ofItsClass.nodeScore(node, shape)).isEqualTo(ofItsOwn.nodeScore(node, shape));
        assertThat(ofItsClass.isOpenedBy(shape)).isEqualTo(ofItsOwn.isOpenedBy(shape));
      }
      Ranking followed = rankings.get(random.nextInt(rankings.size()));
      NodeState node = followed.best(shape, fits);
      if (node == null) {
        return null;
      }
      DeviceChoice.Scorer scorer =
          (device, claim) -> followed.deviceScore(node, device, shape, claim);
      return new Booking(node, demand, replica, DeviceChoice.choose(node, shape, scorer, true));
    }

    void assertClassesAreAsIfBuiltAfresh() {
      NodeClasses afresh = new NodeClasses(ledger.nodes());
      afresh.catchUp();

      assertThat(index.devices()).isEqualTo(afresh.devices());
      assertThat(index.looseDevices()).isEqualTo(afresh.looseDevices());
      assertThat(index.size()).isEqualTo(afresh.size());
      assertThat(ledger.nodes().census())
          .isEqualTo(
              ledger.nodes().all().stream()
                  .filter(NodeState::takesWork)
                  .collect(Collectors.toMap(NodeState::kind, node -> 1, Integer::sum)));
    }
  }
}
