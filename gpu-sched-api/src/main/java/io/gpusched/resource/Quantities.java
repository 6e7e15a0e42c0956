package io.gpusched.resource;

import io.gpusched.check.Checks;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads and writes amounts in the notation of Kubernetes: {@code 500m}, {@code 1.5Gi}, {@code 2k},
 * {@code 1e3}.
 *
 * <p>Parsing is exact, and rounds up to the unit. Unlike Kubernetes, it refuses text with no digits
 * ({@code .}, {@code Gi}) and values that do not fit in 64 bits. Negative values, and text of more
 * than 100 characters, are refused too. Every refusal is an {@link IllegalArgumentException}.
 */
public final class Quantities {
  private static final int MAX_LENGTH = 100;

  /** Past this exponent, any digits that fit the length limit are too large or round to 1m. */
  private static final BigInteger MAX_EXPONENT = BigInteger.valueOf(2L * MAX_LENGTH);

  private static final BigDecimal LARGEST = BigDecimal.valueOf(Long.MAX_VALUE);
  private static final String MULTIPLES = "KMGTPE";
  private static final String DECIMAL_SUFFIXES = "num kMGTPE";
  private static final Pattern SYNTAX =
      Pattern.compile(
          "(?<number>[+-]?(?:\\d+\\.?\\d*|\\.\\d+))"
              + "(?:(?<binary>[KMGTPE])i|[eE](?<exponent>[+-]?\\d+)|(?<decimal>[numkMGTPE]))?");

  private Quantities() {}

  /** Returns the amount in whole units, such as bytes, rounded up. */
  public static long parse(String text) {
    return parseExact(text).setScale(0, RoundingMode.CEILING).longValueExact();
  }

  /** Returns the amount in thousandths, rounded up: 500 for {@code 500m} or {@code 0.5}. */
  public static long parseMillis(String text) {
    BigDecimal millis = parseExact(text).movePointRight(3);
    if (millis.compareTo(LARGEST) > 0) {
      throw tooLarge(text, formatMillis(Long.MAX_VALUE));
    }
    return millis.longValueExact();
  }

  /**
   * Returns the amount rounded up to three decimal places, which is what Kubernetes stores for a
   * container. Use it to add amounts up before rounding them to whole units.
   */
  public static BigDecimal parseExact(String text) {
    Matcher parts = SYNTAX.matcher(text.strip());
    if (text.length() > MAX_LENGTH || !parts.matches()) {
      throw new IllegalArgumentException(
          Checks.quote(text) + " is not a quantity such as 2, 500m, 1.5Gi or 10G");
    }
    BigDecimal value = scale(new BigDecimal(parts.group("number")), parts);
    if (value.signum() < 0) {
      throw new IllegalArgumentException(Checks.quote(text) + " is negative");
    }
    if (value.compareTo(LARGEST) > 0) {
      throw tooLarge(text, LARGEST.toString());
    }
    return value.setScale(3, RoundingMode.CEILING);
  }

  /** Returns text that {@link #parse} reads as {@code units}, with a binary suffix if one fits. */
  public static String format(long units) {
    Checks.range("units", units, 0, Long.MAX_VALUE);
    int steps = units == 0 ? 0 : Long.numberOfTrailingZeros(units) / 10;
    return steps == 0
        ? Long.toString(units)
        : Long.toString(units >> (10 * steps)) + MULTIPLES.charAt(steps - 1) + 'i';
  }

  /** Returns a plain decimal that {@link #parseMillis} reads as {@code millis}: 1.5 for 1500. */
  public static String formatMillis(long millis) {
    Checks.range("millis", millis, 0, Long.MAX_VALUE);
    return BigDecimal.valueOf(millis, 3).stripTrailingZeros().toPlainString();
  }

  private static BigDecimal scale(BigDecimal number, Matcher parts) {
    String binary = parts.group("binary");
    if (binary != null) {
      return number.multiply(BigDecimal.valueOf(1L << (10 * (MULTIPLES.indexOf(binary) + 1))));
    }
    String exponent = parts.group("exponent");
    if (exponent != null) {
      return number.scaleByPowerOfTen(
          new BigInteger(exponent).min(MAX_EXPONENT).max(MAX_EXPONENT.negate()).intValue());
    }
    String decimal = parts.group("decimal");
    return decimal == null
        ? number
        : number.scaleByPowerOfTen(3 * (DECIMAL_SUFFIXES.indexOf(decimal) - 3));
  }

  private static IllegalArgumentException tooLarge(String text, String largest) {
    return new IllegalArgumentException(
        Checks.quote(text) + " is too large: the most is " + largest);
  }
}
