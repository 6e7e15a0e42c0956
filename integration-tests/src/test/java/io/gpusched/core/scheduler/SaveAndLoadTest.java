package io.gpusched.core.scheduler;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.core.Schedulers;
import io.gpusched.io.json.SchedulerJson;
import io.gpusched.model.Journal;
import io.gpusched.model.Operator;
import io.gpusched.model.Twins;
import io.gpusched.scheduler.Scheduler;
import io.gpusched.testkit.ManualClock;
import java.time.Duration;
import java.util.Random;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.EdgeCasesMode;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.PropertyDefaults;
import net.jqwik.api.Provide;
import net.jqwik.api.ShrinkingMode;

/** A scheduler that is saved and loaded at any step makes the same decisions from then on. */
@PropertyDefaults(shrinking = ShrinkingMode.OFF, edgeCases = EdgeCasesMode.NONE)
class SaveAndLoadTest {
  private static final int STEPS = 100;

  @Provide
  Arbitrary<RandomHost.World> worlds() {
    return RandomHost.World.arbitrary(6);
  }

  @Property(seed = "1", tries = 15)
  void underABacklogWithEditsAndWindows(@ForAll("worlds") RandomHost.World world) {
    ManualClock clock = new ManualClock();
    Random random = new Random(world.seed());
    Hooks hooks = new Hooks(random.nextBoolean());
    Schedulers.Builder settings =
        Schedulers.builder()
            .clock(clock)
            .topology(world.topology())
            .reserveAfter(Duration.ofMinutes(10L * random.nextInt(2)))
            .halfLife(Duration.ofMinutes(random.nextBoolean() ? 5 : 1440));
    if (random.nextBoolean()) {
      settings.fitTest(hooks).victimVeto(hooks);
    }
    Journal journal = new Journal();
    SchedulerJson.Builder json = SchedulerJson.builder();
    world
        .patterns()
        .forEach(
            work ->
                work.constraints()
                    .nodeFilter()
                    .ifPresent(filter -> json.nodeFilter("filter", filter)));
    Scheduler both = journal.recording(Twins.of(settings, json.build(), world.seed()));
    journal.explaining(
        () -> {
          RandomHost host = new RandomHost(world, both, clock, hooks);
          Operator operator =
              new Operator(
                  both, world.seed(), note -> journal.note(note, clock.instant().getEpochSecond()));
          for (int step = 0; step < STEPS; step++) {
            operator.step();
            host.step();
          }
          assertThat(both.gpuTime()).allMatch(time -> time.gpuHours() >= 0);
        });
  }
}
