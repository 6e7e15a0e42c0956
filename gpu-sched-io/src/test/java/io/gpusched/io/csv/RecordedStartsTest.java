package io.gpusched.io.csv;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.io.InputFiles;
import io.gpusched.trace.TraceJob;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordedStartsTest extends InputFiles {
  @ParameterizedTest
  @CsvSource({
    "100,160",
    "2026-03-02 09:00,2026-03-02 09:01",
    "3/13/2026 9:00,3/13/2026 9:01",
    "2026-03-02T09:00Z,2026-03-02T10:01+01:00"
  })
  void theWaitIsTheStartLessTheSubmitTime(String submit, String start) {
    assertThat(jobs("name,submit,recorded_start\na,%1$s,%2$s\nb,%1$s,".formatted(submit, start)))
        .extracting(TraceJob::recordedWait)
        .containsExactly(Optional.of(Duration.ofMinutes(1)), Optional.empty());
  }

  @ParameterizedTest
  @CsvSource({
    "100,60,is before",
    "'',60,no submit time",
    "2026-03-02 09:00,60,not a date",
    "2026-03-02 09:00,2026-03-02 08:00,is before",
    "100,2026-03-02 09:00,not a duration"
  })
  void aStartThatGivesNoWaitIsRefused(String submit, String start, String cause) {
    assertRefused(() -> jobs("name,submit,recorded_start\na," + submit + "," + start))
        .hasMessageContainingAll("recorded_start", cause);
  }
}
