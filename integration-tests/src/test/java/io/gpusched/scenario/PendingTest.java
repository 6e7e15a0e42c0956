package io.gpusched.scenario;

import static io.gpusched.scenario.Host.job;
import static io.gpusched.scenario.Host.queue;
import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.placement.Reason;
import io.gpusched.placement.Window;
import io.gpusched.resource.Limits;
import io.gpusched.scheduler.PendingPage;
import io.gpusched.scheduler.PendingQuery;
import io.gpusched.scheduler.PendingWorkload;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

/** The queue as people see it: who is next, why they wait, and when they may start. */
class PendingTest {
  private static final Duration HOUR = Duration.ofHours(1);

  private static List<String> ids(Host host, PendingQuery query) {
    return host.scheduler.pending(query).items().stream()
        .map(item -> item.workload().id())
        .toList();
  }

  private static PendingWorkload estimated(Host host, String id) {
    return host.scheduler.pending(PendingQuery.all().withStartTimes()).items().stream()
        .filter(item -> item.workload().id().equals(id))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void aHigherPriorityComesFirstThenTheOlderAndHeldWorkLast() {
    Host host = Host.of(1, 1).run(job("runs", 1).preemptible(false));
    host.submit(job("held", 1).priority(9), job("old", 1));
    host.after(Duration.ofMinutes(1));
    host.submit(job("new", 1), job("urgent", 1).priority(1));
    host.scheduler.hold("held");

    List<PendingWorkload> items = host.scheduler.pending(PendingQuery.all()).items();

    assertThat(items)
        .extracting(
            item ->
                item.workload().id() + " " + item.waited().toMinutes() + " " + item.why().reason())
        .containsExactly("urgent 0 no-room", "old 1 no-room", "new 0 no-room", "held 1 held");
    assertThat(items)
        .allMatch(item -> item.estimatedStart().isEmpty() && item.whyNoEstimate().isEmpty());
  }

  @Property(seed = "1", tries = 25)
  void theOrderIsThatInWhichTheyStartOnceThereIsRoomForAll(@ForAll long seed) {
    Random random = new Random(seed);
    Host host = Host.of(1, 8, queue("a", 2), queue("b").weight(2), queue("c"));
    host.put(Host.node("cordoned", 200).cordoned(true).build());
    host.run(
        job("past", 3).queue("b").user("u0").preemptible(false),
        job("more", 3).queue("c").user("u1").preemptible(false),
        job("own", 2).queue("a"));
    host.after(HOUR.multipliedBy(random.nextInt(3)));
    host.put(Host.node("n1", 8).cordoned(true).build());
    for (int n = 0; n < 40; n++) {
      host.scheduler.submit(
          job("w" + n, 1 + random.nextInt(4))
              .queue("" + "abc".charAt(random.nextInt(3)))
              .user("u" + random.nextInt(3))
              .priority(random.nextInt(2))
              .build());
    }
    List<String> listed = new ArrayList<>();
    for (Optional<PendingQuery> page = Optional.of(PendingQuery.all().page(0, 7));
        page.isPresent();
        page = host.scheduler.pending(page.get()).next()) {
      assertThat(ids(host, page.get()))
          .isEqualTo(ids(host, PendingQuery.all().page(listed.size(), 7)));
      listed.addAll(ids(host, page.get()));
    }

    assertThat(host.put(Host.node("cordoned", 200).build()))
        .isEqualTo(listed.stream().map(id -> "start " + id).toList());
  }

  @Test
  void pagesFollowOneAnotherWithinAQueueOrAUser() {
    Host host = Host.of(0, 0);
    host.submit(5, job("a", 1).queue("team.a").user("ann"));
    host.submit(2, job("b", 1).queue("other").user("bo"));
    PendingPage first = host.scheduler.pending(PendingQuery.all().inQueue("team").page(0, 3));

    assertThat(first.total()).isEqualTo(5);
    host.scheduler.withdraw("a1");
    assertThat(ids(host, first.next().orElseThrow())).containsExactly("a4", "a5");
    assertThat(host.scheduler.pending(first.next().orElseThrow()).next()).isEmpty();
    assertThat(ids(host, PendingQuery.all().ofUser("bo"))).containsExactly("b1", "b2");
    assertThat(ids(host, PendingQuery.all().inQueue("tea"))).isEmpty();
  }

  @Test
  void startsAreEstimatedFromTheTimeLimitsOfWhatRunsAndWhatIsAhead() {
    Host host = Host.of(1, 4).run(job("runs", 4).timeLimit(HOUR));
    Instant now = host.clock.instant();
    host.submit(
        job("first", 4).timeLimit(HOUR.multipliedBy(2)),
        job("second", 4),
        job("third", 4),
        job("huge", 5));

    assertThat(estimated(host, "first").estimatedStart()).contains(now.plus(HOUR));
    assertThat(estimated(host, "second").estimatedStart()).contains(now.plus(HOUR.multipliedBy(3)));
    assertThat(estimated(host, "third").whyNoEstimate()).contains(Reason.NO_TIME_LIMIT);
    assertThat(estimated(host, "huge").whyNoEstimate()).contains(Reason.NEVER_FITS);
    assertThat(host.schedule()).isEmpty();
  }

  @Test
  void aMaxThatRulesItOutIsNamedThoughOtherWorkHasNoLimit() {
    Host host = Host.of(2, 8, queue("small").max(Limits.of("gpu", "4")), queue("default"));
    host.run(job("endless", 1)).submit(job("large", 8).queue("small"));
    assertThat(estimated(host, "large").whyNoEstimate()).contains(Reason.QUEUE_LIMIT);
  }

  @Test
  void theNextPageSkipsNoOwnerOfAReservationWhenAnEarlierOneHasLeft() {
    Host host = Host.of(3, 1);
    host.submit(3, job("low", 1));
    host.submit(3, job("high", 1).priority(1));
    PendingQuery next = host.scheduler.pending(PendingQuery.all().page(0, 2)).next().orElseThrow();
    host.scheduler.withdraw("high1");
    assertThat(ids(host, next)).containsExactly("high3");
  }

  @Test
  void anEstimateAllowsForAWindow() {
    Host host = Host.of(1, 4);
    Instant now = host.clock.instant();
    host.scheduler.putWindow(
        Window.builder("w", now.plus(HOUR), now.plus(HOUR.multipliedBy(3))).nodes("n1").build());
    host.submit(job("long", 1).timeLimit(HOUR.multipliedBy(2)));

    assertThat(estimated(host, "long").estimatedStart()).contains(now.plus(HOUR.multipliedBy(3)));
  }

  @Test
  void workThatIsFarBackHasNoEstimate() {
    Host host =
        Host.of(Host.firstFit().reserveByWaiting(false), 1, 1).run(job("runs", 1).timeLimit(HOUR));
    host.submit(1_001, job("w", 1).timeLimit(HOUR));

    assertThat(host.scheduler.pending(PendingQuery.all().page(999, 2).withStartTimes()).items())
        .extracting(PendingWorkload::whyNoEstimate)
        .containsExactly(Optional.empty(), Optional.of(Reason.TOO_FAR_BACK));
  }
}
