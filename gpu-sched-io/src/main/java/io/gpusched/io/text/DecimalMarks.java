package io.gpusched.io.text;

import io.gpusched.io.BadInputException;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Rewrites one file's numbers with a decimal point and no grouping.
 *
 * <p>{@code 1,250} and {@code 1.250} each have two readings. They are read as decimals, and {@link
 * #requireUnambiguous} refuses the file unless its other numbers bear that out.
 */
public final class DecimalMarks {
  private static final Pattern LEADING = Pattern.compile("[+-]?([\\d.,' ]*\\d)");
  private static final Pattern DECIMAL = Pattern.compile("\\d*([.,])\\d+");
  private static final Pattern GROUPED =
      Pattern.compile("[1-9]\\d{0,2}([.,' ])\\d{3}(?:\\1\\d{3})*(?:(?!\\1)[.,]\\d+)?");
  private static final Pattern EXPONENT = Pattern.compile("[eE][+-]?\\d.*");

  private final boolean pointIsUsual;
  private final Set<String> shown = new HashSet<>();
  private final Map<String, BadInputException> doubts = new HashMap<>();

  /** Where the point is not usual, as in files with semicolons, {@code 1.250} needs support too. */
  public DecimalMarks(boolean pointIsUsual) {
    this.pointIsUsual = pointIsUsual;
  }

  /** Returns the text with its leading number, if it has one, written plainly. */
  String plain(String typed, Place place) {
    String text = Normalizer.normalize(typed, Normalizer.Form.NFKC).replace('\u2212', '-');
    Matcher leading = LEADING.matcher(text);
    if (!leading.lookingAt() || leading.group(1).chars().allMatch(Character::isDigit)) {
      return text;
    }
    String number = leading.group(1);
    String rest = text.substring(leading.end());
    Matcher decimal = DECIMAL.matcher(number);
    Matcher grouped = GROUPED.matcher(number);
    if (decimal.matches()) {
      if (grouped.matches() && !EXPONENT.matcher(rest).matches()) {
        doubts.computeIfAbsent(decimal.group(1), mark -> doubt(number, mark, place));
      } else {
        shown.add(decimal.group(1));
      }
    } else if (!grouped.matches()) {
      return text;
    }
    String digits = decimal.matches() ? number : number.replace(grouped.group(1), "");
    return text.substring(0, leading.start(1)) + digits.replace(',', '.') + rest;
  }

  /** Refuses the first number whose mark may as well separate thousands. */
  public void requireUnambiguous() {
    BadInputException comma = doubts.get(",");
    if (comma != null && !shown.equals(Set.of(","))) {
      throw comma;
    }
    BadInputException point = doubts.get(".");
    if (point != null && (shown.contains(",") || (shown.isEmpty() && !pointIsUsual))) {
      throw point;
    }
  }

  private static BadInputException doubt(String number, String mark, Place place) {
    return place.fault(
        "'%s' is ambiguous: write %s if '%s' separates thousands, or %s0 if it marks decimals"
            .formatted(number, number.replace(mark, ""), mark, number));
  }
}
