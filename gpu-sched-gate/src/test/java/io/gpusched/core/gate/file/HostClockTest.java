package io.gpusched.core.gate.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class HostClockTest {
  @Test
  void aTimeNamespacesShiftOfTheMonotonicClockIsFound() {
    assertThat(HostClock.offset(List.of("boottime    9  0", "monotonic       -2  500000000")))
        .isEqualTo(-1_500_000_000);
    assertThat(HostClock.offset(List.of())).isZero();
  }
}
