package io.gpusched.cli.option;

import io.gpusched.io.text.Durations;
import java.time.Duration;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option that is a duration, as the files spell it. */
public final class TimeOption implements ITypeConverter<Duration> {
  /** Reads one that must be above zero. */
  public static final class Positive implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      Duration time = new TimeOption().convert(text);
      if (time.isZero()) {
        throw new TypeConversionException("it must be above zero");
      }
      return time;
    }
  }

  @Override
  public Duration convert(String text) {
    try {
      return Durations.parse(text);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }
}
