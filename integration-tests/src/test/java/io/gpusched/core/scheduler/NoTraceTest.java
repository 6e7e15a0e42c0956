package io.gpusched.core.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.collect.Iterables;
import io.gpusched.cluster.Node;
import io.gpusched.core.Policies;
import io.gpusched.core.Schedulers;
import io.gpusched.model.Intercepted;
import io.gpusched.placement.ClusterSnapshot;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** Any number of previews, questions and refused calls changes no later decision. */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class NoTraceTest {
  private static final int STEPS = 60;

  @Provide
  Arbitrary<RandomHost.World> worlds() {
    return RandomHost.World.arbitrary(6);
  }

  @Property(seed = "3")
  void aCuriousAndClumsyHostGetsTheSameDecisions(@ForAll("worlds") RandomHost.World world) {
    // A wake-up may come needlessly early, so both hosts move their clocks by the first one's.
    Queue<Object> wakeUps = new ArrayDeque<>();
    List<Object> undisturbed = play(world, false, wakeUps);
    assertThat(play(world, true, wakeUps)).isEqualTo(undisturbed);
  }

  private static List<Object> play(
      RandomHost.World world, boolean disturbed, Queue<Object> wakeUps) {
    ManualClock clock = new ManualClock();
    Hooks hooks = new Hooks(true);
    Scheduler scheduler =
        Schedulers.builder()
            .clock(clock)
            .topology(world.topology())
            .reserveAfter(Duration.ofMinutes(10))
            .policy(Policies.named(Policies.names().get(Math.floorMod(world.seed(), 4))))
            .fitTest(hooks)
            .victimVeto(hooks)
            .build();
    Random random = new Random(world.seed());
    Scheduler seen =
        Intercepted.scheduler(
            scheduler,
            (method, arguments, call) -> {
              if (disturbed && arguments.size() == 1 && arguments.get(0) instanceof Workload next) {
                disturb(scheduler, next, random);
              }
              if (method.equals("nextWakeUp") && disturbed) {
                return wakeUps.remove();
              }
              Object result = call.get();
              if (method.equals("nextWakeUp")) {
                wakeUps.add(result);
              }
              return result;
            });
    RandomHost host = new RandomHost(world, seen, clock, hooks);
    List<Object> record = new ArrayList<>();
    for (int step = 0; step < STEPS; step++) {
      record.add(host.step());

      record.add(List.copyOf(scheduler.queueStats().values()));
    }
    return record;
  }

  private static void disturb(Scheduler scheduler, Workload next, Random random) {
    String name = "example.com/r" + random.nextInt(1000);
    Workload strange =
        next.toBuilder().replica(Request.builder().resource(name, "1").build()).build();
    scheduler.preview(next);
    scheduler.preview(next.toBuilder().priority(99).policy(Policies.leastFragmentation()).build());
    scheduler.preview(next.toBuilder().id("w" + random.nextInt(40)).priority(99).build());
    scheduler.preview(strange);
    scheduler.preview(next.toBuilder().queue("elsewhere" + random.nextInt(3)).build());
    scheduler.explain("w" + random.nextInt(40));
    ClusterSnapshot snapshot = scheduler.snapshot();
    if (!snapshot.queues().isAutomatic()) {
      refused(() -> scheduler.submit(strange.toBuilder().id("new").queue("typo").build()));
    }
    for (Allocation live : Iterables.limit(snapshot.allocations(), 1)) {
      Workload namesake = strange.toBuilder().id(live.workload().id()).build();
      refused(() -> scheduler.submit(namesake));
      refused(() -> scheduler.release(live.id(), 99));
    }
    if (scheduler.stats().capacity().memoryBytes() > 0) {
      Node.Builder huge = Node.builder("huge").memory("" + Long.MAX_VALUE).resource(name, "1");
      refused(() -> scheduler.putNode(huge.build()));
    }
  }

  private static void refused(Runnable call) {
    assertThatIllegalArgumentException().isThrownBy(call::run);
  }
}
