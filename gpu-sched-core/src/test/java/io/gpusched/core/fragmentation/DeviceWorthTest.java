package io.gpusched.core.fragmentation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;

class DeviceWorthTest {
  @Test
  void withNoSharesSeenRoomIsWorthItsSize() {
    assertThat(worth(Map.of(1000, 50)).of(370)).isCloseTo(0.37, within(1e-9));
  }

  @Test
  void aShareThatNothingCanJoinCostsAWholeDevice() {
    DeviceWorth worth = worth(Map.of(600, 100));

    assertThat(worth.of(600)).isGreaterThan(0.95);
    assertThat(worth.of(590)).isLessThan(0.1);
  }

  @Test
  void aSmallShareIsFreeWhileGapsForItArePlentiful() {
    assertThat(worth(Map.of(800, 100, 200, 10)).of(200)).isLessThan(0.05);
  }

  @Test
  void aSmallShareCostsItsSizeOnceItOutnumbersTheGaps() {
    assertThat(worth(Map.of(800, 10, 200, 100)).of(200)).isCloseTo(0.2, within(0.02));
  }

  @Property(tries = 200, seed = "6")
  void moreRoomIsNeverWorthLessAndAWholeDeviceIsWorthOne(
      @ForAll @Size(max = 30)
          Map<@IntRange(min = 1, max = 1000) Integer, @IntRange(min = 1, max = 800_000_000) Integer>
              requests) {
    DeviceWorth worth = worth(requests);

    assertThat(worth.of(0)).isZero();
    assertThat(worth.of(1000)).isCloseTo(1, within(1e-9));
    for (int free = 10; free <= 1000; free += 10) {
      assertThat(worth.of(free)).isGreaterThan(worth.of(free - 10));
    }
  }

  private static DeviceWorth worth(Map<Integer, Integer> requests) {
    double[] byShare = new double[1001];
    requests.forEach((share, count) -> byShare[share] = count);
    return new DeviceWorth(byShare);
  }
}
