package io.gpusched.io.text;

import io.gpusched.resource.Quantities;
import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads numbers, cores and bytes. Every refusal is an {@link IllegalArgumentException}. */
public final class Amounts {
  /** A number whose exponent is short enough that any arithmetic on it is quick. */
  static final String NUMBER = "(?:\\d+\\.?\\d*|\\.\\d+)(?:[eE][+-]?\\d{1,3})?";

  private static final Pattern SIGNED = Pattern.compile("[+-]?" + NUMBER);
  private static final Pattern CORES = Pattern.compile("(?i)(?<=[\\d.]) ?(?:cores?|v?cpus?)$");
  private static final Pattern SIZE =
      Pattern.compile("(?i)([+-]?" + NUMBER + ") ?(?:([kmgtpe])(ib|i|b)?|b|bytes?)");

  private Amounts() {}

  public static boolean isNumber(String text) {
    return SIGNED.matcher(text).matches();
  }

  public static BigDecimal number(String text) {
    if (!isNumber(text)) {
      throw new IllegalArgumentException(Names.quote(text) + " is not a number");
    }
    return new BigDecimal(text);
  }

  static int whole(String text, int least, int most) {
    BigDecimal number = number(text);
    if (number.stripTrailingZeros().scale() > 0
        || number.compareTo(BigDecimal.valueOf(least)) < 0
        || number.compareTo(BigDecimal.valueOf(most)) > 0) {
      throw new IllegalArgumentException(
          Names.quote(text) + " is not a whole number from " + least + " to " + most);
    }
    return number.intValue();
  }

  /** Reads {@code 0.25} or {@code 25%} as a number from 0 to 1. */
  public static double share(String text) {
    BigDecimal share =
        text.endsWith("%")
            ? number(text.substring(0, text.length() - 1).strip()).movePointLeft(2)
            : number(text);
    if (share.signum() < 0 || share.compareTo(BigDecimal.ONE) > 0) {
      throw new IllegalArgumentException(
          Names.quote(text) + " is not a share from 0 to 1, such as 0.25 or 25%");
    }
    return share.doubleValue();
  }

  /** Reads a quantity in thousandths. A space may precede the suffix. */
  static long millis(String text) {
    return Quantities.parseMillis(CORES.matcher(text).replaceFirst("").replaceFirst(" m$", "m"));
  }

  /**
   * Reads memory. {@code GB} is 2<sup>30</sup> bytes, as memory is sold, and {@code G} is
   * 10<sup>9</sup>.
   */
  static long bytes(String text) {
    Matcher size = SIZE.matcher(text);
    if (!size.matches()) {
      return Quantities.parse(text);
    }
    String number = size.group(1);
    String prefix = size.group(2);
    if (prefix == null) {
      return Quantities.parse(number);
    }
    boolean binary = size.group(3) != null;
    if (!binary && prefix.equals("m")) {
      throw new IllegalArgumentException(
          Names.quote(text) + " is ambiguous, as m means thousandths: write Mi or M for megabytes");
    }
    String multiple = prefix.toUpperCase(Locale.ROOT);
    String digits = number.matches(".*[eE].*") ? new BigDecimal(number).toPlainString() : number;
    return Quantities.parse(digits + (binary ? multiple + "i" : multiple.replace('K', 'k')));
  }
}
