package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.Reason;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** The scheduler knows a former victim by its id, for as long as that workload is unfinished. */
class MemoryOfVictimsTest {
  private final Host host = Host.of(1, 2, queue("default", 1));

  private static Workload.Builder large() {
    return job("large", 2).priority(1);
  }

  /** Only a first attempt may trade its queue's covered job for its own uncovered one. */
  private boolean countsAsPreemptedBefore() {
    host.run(job("covered", 1));
    return host.submit(large()).isEmpty();
  }

  private void preemptLarge() {
    host.run(large()).submit(job("urgent", 2).priority(2));
    host.release("large");
    host.release("urgent");
  }

  @Test
  void aVictimIsRememberedOnceReleased() {
    preemptLarge();
    assertThat(countsAsPreemptedBefore()).isTrue();
  }

  @Test
  void itIsForgottenOnceItHasFinished() {
    preemptLarge();
    host.run(large()).release("large");
    assertThat(countsAsPreemptedBefore()).isFalse();
  }

  @Test
  void itIsForgottenOnceItIsWithdrawn() {
    preemptLarge();
    host.scheduler.submit(large().build());
    host.scheduler.withdraw("large");
    assertThat(countsAsPreemptedBefore()).isFalse();
  }

  @Test
  void workThatIsRestoredAsStoppingCountsAsAVictim() {
    Allocation running = Allocation.of(large().build(), "n1", Instant.EPOCH);
    host.scheduler.restore(running.toBuilder().stoppingSince(Instant.EPOCH).build());
    host.release("large");
    assertThat(countsAsPreemptedBefore()).isTrue();
  }

  @Test
  void aDisplacedOwnerCountsAsOneEvenAfterAFailedLaunch() {
    host.run(job("first", 1)).submit(large());
    assertThat(host.submit(job("urgent", 1).priority(2))).startsWith("unreserve large displaced");
    assertThat(host.release("first", "urgent")).containsExactly("start large");
    host.scheduler.launchFailed(host.allocation("large").id());
    host.run(job("covered", 1));
    assertThat(host.after(Duration.ofMinutes(1))).isEmpty();
    assertThat(host.whyNoVictims("large")).isEqualTo(Reason.PROTECTED);
  }
}
