package io.gpusched.io.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DurationsTest {
  @ParameterizedTest
  @CsvSource({
    "0,PT0S",
    "5400,PT90M",
    "0.25,PT0.25S",
    "5.4E+03,PT90M",
    "1e-999,PT0.000000001S",
    "90m,PT90M",
    "90 min,PT90M",
    "1.5H,PT90M",
    "1h 30m,PT90M",
    "2d3h4m5s6ms,PT51H4M5.006S",
    "01:30:00,PT90M",
    "100:00:00,PT100H",
    "2-00:00:00,PT48H",
    "2-01:30,PT49H30M",
    "'1 day, 2:00:00',PT26H",
    "PT1H30M,PT90M"
  })
  void everyUsualSpellingIsRead(String text, Duration expected) {
    assertThat(Durations.parse(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({
    "'',not a duration", "m,not a duration", "1h30,not a duration", "1m30m,not a duration",
        "1 month,not a duration",
    "00:61:00,not a duration", "P1Y,not a duration", "1e999999999,not a duration",
        "01:30,ambiguous", "-5,negative",
    "PT-1S,negative", "1e999,100 years", "1772441000000,100 years",
        "99999999999999999999-00:00:00,100 years"
  })
  void allElseIsRefusedWithItsCause(String text, String cause) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Durations.parse(text))
        .withMessageContaining(cause);
  }
}
