package io.gpusched.io.slurm;

import io.gpusched.io.text.Amounts;
import io.gpusched.io.text.Durations;
import io.gpusched.io.text.Names;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** Reads Slurm's points and lengths of time. A refusal is an IllegalArgumentException. */
final class SlurmTimes {
  private static final Set<String> NO_TIME = Set.of("", "unknown", "none", "n/a");
  private static final Set<String> NO_LIMIT =
      Set.of("", "unlimited", "infinite", "partition_limit", "invalid", "unknown");
  private static final Pattern UNIX_TIME = Pattern.compile("\\d{9,10}");
  private static final Pattern MINUTES_AND_SECONDS = Pattern.compile("\\d\\d?:\\d\\d");
  private static final DateTimeFormatter DATE =
      new DateTimeFormatterBuilder()
          .append(DateTimeFormatter.ISO_LOCAL_DATE_TIME)
          .appendPattern("[XXX][XX]")
          .toFormatter(Locale.ROOT)
          .withResolverStyle(ResolverStyle.STRICT)
          .withZone(ZoneOffset.UTC);

  private SlurmTimes() {}

  static Optional<Instant> instant(String text) {
    if (NO_TIME.contains(text.toLowerCase(Locale.ROOT))) {
      return Optional.empty();
    }
    if (UNIX_TIME.matcher(text).matches()) {
      return Optional.of(Instant.ofEpochSecond(Long.parseLong(text)));
    }
    try {
      return Optional.of(DATE.parse(text.replace(' ', 'T'), Instant::from));
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          Names.quote(text)
              + " is not a time such as 2026-03-02T09:30:00. Run sacct with SLURM_TIME_FORMAT=standard",
          e);
    }
  }

  /** Reads {@code [DD-[HH:]]MM:SS}, or seconds. */
  static Duration length(String text) {
    return Durations.parse(MINUTES_AND_SECONDS.matcher(text).matches() ? "00:" + text : text);
  }

  /** Reads a time limit, in which a bare number counts minutes and zero means none. */
  static Optional<Duration> limit(String text) {
    return NO_LIMIT.contains(text.toLowerCase(Locale.ROOT))
        ? Optional.empty()
        : Optional.of(length(Amounts.isNumber(text) ? text + "m" : text))
            .filter(limit -> !limit.isZero());
  }
}
