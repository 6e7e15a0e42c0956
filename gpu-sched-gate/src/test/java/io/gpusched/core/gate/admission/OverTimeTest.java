package io.gpusched.core.gate.admission;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.gpusched.core.gate.table.Settings;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.Permit;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rules that take long to show, on a clock that the test moves. */
class OverTimeTest {
  private static final Duration MILLI = Duration.ofMillis(1);

  private final ModelHost host = new ModelHost();

  @Test
  void aCallOf30SecondsIsActiveThroughoutAndForExactlyItsHoldOffAfter() {
    Permit call = client().priority(1).open().tryAcquire().orElseThrow();
    GateClient low = client().open();

    for (int millis = 0; millis < 30_000; millis++) {
      host.pass(MILLI);
      assertThat(low.tryAcquire()).isEmpty();
    }
    call.close();

    host.pass(Duration.ofMillis(10).minusNanos(1));
    assertThat(low.tryAcquire()).isEmpty();
    host.pass(Duration.ofNanos(1));
    assertThat(low.tryAcquire()).isPresent();
  }

  @ParameterizedTest
  @CsvSource({"0.3, 1", "0.3, 7", "0.3, 1000", "0.05, 3", "0.9, 2"})
  void aShareUnderContentionIsMetWhateverTheLengthOfACall(double share, int callMillis) {
    assertThat(client().open().tryAcquire()).isPresent();

    assertThat(busyShare(client().computeShare(share).open(), callMillis))
        .isCloseTo(share, within(0.01));
  }

  @Test
  void aloneAClientIsCappedOnlyIfItsShareIsStrict() {
    try (GateClient lenient = client().computeShare(0.3).open()) {
      assertThat(busyShare(lenient, 5)).isEqualTo(1);
    }
    assertThat(busyShare(client().strictComputeShare(0.3).open(), 5)).isCloseTo(0.3, within(0.01));
  }

  @Test
  void timeSpentAloneIsNeitherOwedNorSavedUp() {
    GateClient capped = client().computeShare(0.3).open();
    Permit longCall = capped.tryAcquire().orElseThrow();
    host.pass(Duration.ofHours(1));
    assertThat(client().open().tryAcquire()).isPresent();
    longCall.close();
    assertThat(busyShare(capped, 5)).isCloseTo(0.3, within(0.01));

    host.pass(Duration.ofHours(1));

    assertThat(busyShare(capped, 5)).isCloseTo(0.3, within(0.01));
  }

  @Test
  void lowerWorkGetsMostOfWhatAHigherClientsShareLeaves() {
    GateClient high = client().priority(1).strictComputeShare(0.3).open();
    GateClient low = client().open();
    int lowMillis = 0;
    for (int millis = 0; millis < 10_000; millis++) {
      Optional<Permit> first = high.tryAcquire();
      Optional<Permit> second = low.tryAcquire();
      host.pass(MILLI);
      first.ifPresent(Permit::close);
      second.ifPresent(Permit::close);
      lowMillis += second.isPresent() ? 1 : 0;
    }

    assertThat(lowMillis).isBetween(5_500, 7_000);
  }

  private GateClient.Builder client() {
    return host.start().open(Settings.UNSTATED).client("any");
  }

  /** Returns the share of two minutes that a client gets by making one call after another. */
  private double busyShare(GateClient client, int callMillis) {
    int held = 0;
    int elapsed = 0;
    while (elapsed < 120_000) {
      Optional<Permit> permit = client.tryAcquire();
      int millis = permit.isPresent() ? callMillis : 1;
      host.pass(Duration.ofMillis(millis));
      permit.ifPresent(Permit::close);
      held += permit.isPresent() ? millis : 0;
      elapsed += millis;
    }
    return (double) held / elapsed;
  }
}
