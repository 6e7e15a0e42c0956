package io.gpusched.core.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.planning.Settings;
import io.gpusched.model.Intercepted;
import io.gpusched.model.Journal;
import io.gpusched.queue.QueueTree;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/**
 * Nobody sleeps through a chance to start: under random events, the scheduler decides exactly what
 * one that tries every waiter in every round decides.
 */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class ReferenceTest {
  private static final int STEPS = 120;

  @Provide
  Arbitrary<RandomHost.World> worlds() {
    return RandomHost.World.arbitrary(6);
  }

  @Provide
  Arbitrary<RandomHost.World> largerWorlds() {
    return RandomHost.World.arbitrary(40);
  }

  /** The indexes work otherwise once many nodes open at once, or a queue has many buckets. */
  @Property(seed = "4", tries = 8)
  void onLargerClusters(@ForAll("largerWorlds") RandomHost.World world) {
    compare(world, Settings.DEFAULT, new Hooks(false));
  }

  @Property(seed = "1")
  void withoutHooks(@ForAll("worlds") RandomHost.World world) {
    compare(world, Settings.DEFAULT, new Hooks(false));
  }

  @Property(seed = "2")
  void withHooksThatMayOrMayNotSayWhoIsAlike(
      @ForAll("worlds") RandomHost.World world, @ForAll boolean givesKeys) {
    Hooks hooks = new Hooks(givesKeys);
    compare(world, Settings.DEFAULT.withFitTest(hooks).withVeto(hooks), hooks);
  }

  private static void compare(RandomHost.World world, Settings planning, Hooks hooks) {
    ManualClock clock = new ManualClock();
    Random random = new Random(world.seed());
    Duration reserveAfter =
        Arrays.asList(null, Duration.ZERO, Duration.ofMinutes(10), Duration.ofMinutes(10))
            .get(random.nextInt(1000) % 4);
    SchedulerSettings settings =
        new SchedulerSettings(
            clock,
            random.nextInt(6) > 0,
            reserveAfter,
            Duration.ofMinutes(random.nextBoolean() ? 5 : 1440),
            Duration.ofSeconds(10),
            Duration.ofMinutes(1),
            Integer.MAX_VALUE);
    ReferenceScheduler reference = new ReferenceScheduler(planning, settings, world.topology());
    Journal journal = new Journal();
    Scheduler real =
        journal.recording(
            new LedgerScheduler(planning, settings, world.topology(), QueueTree.automatic()));
    Scheduler both =
        Intercepted.scheduler(
            real,
            (method, arguments, call) -> {
              Object result = call.get();
              if (method.equals("schedule")) {
                journal.note("at", clock.instant().getEpochSecond());
                assertThat(result).isEqualTo(reference.schedule(List.of().equals(result)));
              } else if (!Boolean.FALSE.equals(result)) {
                repeat(method, arguments, reference);
                reference.followEvents();
              }
              return result;
            });
    journal.explaining(
        () -> {
          RandomHost host = new RandomHost(world, both, clock, hooks);
          for (int step = 0; step < STEPS; step++) {
            host.step();
          }
        });
  }

  /** Makes the same call on the reference, unless it is one that the reference has no need of. */
  private static void repeat(String name, List<Object> arguments, ReferenceScheduler reference) {
    for (Method method : ReferenceScheduler.class.getDeclaredMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() == arguments.size()) {
        try {
          method.invoke(reference, arguments.toArray());
        } catch (ReflectiveOperationException e) {
          throw new IllegalStateException(e);
        }
      }
    }
  }
}
