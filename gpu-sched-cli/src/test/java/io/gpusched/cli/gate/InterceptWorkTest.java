package io.gpusched.cli.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.gate.GateClient;
import io.gpusched.gate.Permit;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A program is active while it has GPU work, and has little in flight beside higher work. */
class InterceptWorkTest extends InterceptScene {
  @Test
  void everyKindOfWorkIsHeldBack() throws Exception {
    Program low = program("batch");
    for (String order : List.of("clear", "launch 3 100", "launch-ex 3 100", "check")) {
      assertHeldBack(low, order);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"libcuda.so.1", "per-thread"})
  void itIsActiveUntilItsWorkHasEndedThoughTheCallReturnedLongBefore(String way) throws Exception {
    GateClient lower = gate.client("lower").priority(-1).open();
    Program high = run("batch", List.of(), cuda.program().toString(), way).started();
    assertThat(lower.tryAcquire()).hasValueSatisfying(Permit::close);

    assertThat(high.ask("launch 1 300000")).isZero();
    high.ask("retain-and-release");

    lower.acquire().close();
    assertThat(System.nanoTime()).isGreaterThan(log().get(0).end());
    assertThat(high.run.isAlive()).isTrue();
  }

  @Test
  void anUnmodifiedServerHoldsAnUnmodifiedJobBackOnlyWhileItWorks() throws Exception {
    Program server = program("server", "--priority", "5");
    Program low = program("batch");
    assertThat(server.ask("launch 1 300000")).isZero();

    assertThat(low.ask("launch 5 100")).isZero();

    assertThat(log().get(1).submitted()).isGreaterThan(log().get(0).end());
    assertThat(List.of(server.ask("check"), low.ask("check"))).containsOnly(0L);
  }

  @Test
  void longKernelsAreInFlightOneAtATimeAndShortOnesInSmallBatches() throws Exception {
    Program low = program("batch");
    low.ask("launch 20 2000");
    assertThat(mostInFlight(log())).isOne();

    low.ask("launch 3000 10");
    assertThat(mostInFlight(log().subList(20, 3020))).isLessThanOrEqualTo(62);
    assertThat(low.ask("check")).isZero();
  }

  @Test
  void theHighestProgramIsNeverMadeToWaitForItsOwnWork() throws Exception {
    Program high = program("server", "--priority", "11");
    high.ask("launch 100 20000");
    assertThat(mostInFlight(log())).isGreaterThan(50);
  }

  @Test
  void aStreamOfLaunchesStopsWhenHigherWorkComes() throws Exception {
    Program low = program("batch");
    low.send("launch 1000 500");
    await(() -> log().size() > 10);
    long from;
    long until;
    try (Permit busy = online.acquire()) {
      from = System.nanoTime();
      Thread.sleep(100);
      until = System.nanoTime();
    }
    assertThat(List.of(low.answer(), low.ask("check"))).containsOnly(0L);
    // One may have been let through just before.
    assertThat(log())
        .filteredOn(work -> work.submitted() > from && work.submitted() < until)
        .hasSizeLessThan(2);
  }

  @Test
  void aShareIsKeptWhileAnotherWantsTheGpu() throws Exception {
    Program low = program("batch", "--share", "0.25");
    try (Permit rival = gate.client("rival").open().acquire()) {
      low.ask("launch 200 2000");
    }
    List<Work> log = log();
    long span = log.get(199).end() - log.get(0).start();
    assertThat(200 * 2e6 / (double) span).isLessThan(0.3);
    assertThat(low.ask("check")).isZero();
  }

  @Test
  void underAPermitLimitItWaitsForAnEqualEvenAfterItHasHadAPermit() throws Exception {
    online.close();
    Program low = program("batch", "--permit-limit", "1");
    low.ask("launch 1 100");
    online = gate.client("equal").open();
    assertHeldBack(low, "launch 5 100");
  }

  @Test
  void aCaptureIsNeitherHeldNorBrokenAndItsGraphIsHeld() throws Exception {
    Program low = program("batch");
    low.ask("stream");
    low.ask("launch 1 100000");
    try (Permit busy = online.acquire()) {
      low.ask("begin-capture");
      assertThat(low.ask("launch 50 100")).isZero();
      Thread.sleep(20);
      assertThat(low.ask("end-capture")).isZero();
    }
    assertHeldBack(low, "launch-graph");
  }

  @Test
  void aCaptureThatEndsWithItsStreamDoesNotKeepItActive() throws Exception {
    Program low = program("batch");
    for (String order : List.of("stream", "begin-capture", "destroy-stream", "launch 1 100")) {
      assertThat(low.ask(order)).isZero();
    }
    awaitClient(client -> client.permits() == 0);
  }

  /** Each step would cost a second or more, and so pass the test's time limit. */
  @Test
  void aProgramWhoseWorkWaitsForItsLaterCallsIsNotHeldUpAgainAndAgain() throws Exception {
    Program low = program("batch");
    for (int step = 0; step < 300; step++) {
      low.send("wait-for-host\nlaunch 2 500\nsignal\ncheck");
      assertThat(List.of(low.answer(), low.answer(), low.answer(), low.answer())).containsOnly(0L);
    }
  }

  @Test
  void aKernelThatOutlastsTheWaitForItCountsTowardsTheShareInFull() throws Exception {
    Program low = program("batch", "--share", "0.6");
    try (Permit rival = gate.client("rival").open().acquire()) {
      low.ask("launch 3 1300000");
    }

    // The second is let through in case the first waits for it. Both are paid for before the third.
    assertThat(log().get(2).submitted() - log().get(1).end()).isGreaterThan(1_500_000_000);
  }

  @Test
  void aKernelThatEndsJustAsTheWaitForItIsGivenUpDoesNotLiftTheBound() throws Exception {
    Program low = program("batch");
    low.ask("launch 1 1020000");
    low.ask("check");

    low.ask("launch 20 2000");

    assertThat(mostInFlight(log().subList(2, 22))).isOne();
  }

  @Test
  void itsHoldOffIsAsLongAsItSays() throws Exception {
    GateClient lower = gate.client("lower").priority(-1).open();
    program("batch", "--hold-off", "400ms").ask("launch 1 100");

    lower.acquire().close();

    assertThat(System.nanoTime() - log().get(0).end()).isGreaterThan(400_000_000);
  }

  @Test
  void threadsMayDestroyTheirStreamsWhileTheseAreWatched() throws Exception {
    Program low = program("batch");
    assertThat(low.ask("threads")).isZero();
    assertThat(log()).hasSize(4 * 50 * 20);
    awaitClient(client -> client.permits() == 0);
    assertThat(low.end()).isZero();
  }

  @Test
  void theChildOfAForkIsHeldAndWatchedByItself() throws Exception {
    Program low = program("batch");
    low.ask("launch 1 100");
    // GCC 12's AddressSanitizer leaves its allocator locked in the child if another thread was in
    // it at the fork, so the watcher must be idle. InterceptWaysTest forks without this wait.
    awaitClient(client -> client.permits() == 0);
    assertAForkedChildIsHeldAndWatched(low);
  }

  private static long mostInFlight(List<Work> log) {
    long most = 0;
    int oldest = 0;
    for (int i = 0; i < log.size(); i++) {
      while (log.get(oldest).end() <= log.get(i).submitted()) {
        oldest++;
      }
      most = Math.max(most, i - oldest + 1L);
    }
    return most;
  }
}
