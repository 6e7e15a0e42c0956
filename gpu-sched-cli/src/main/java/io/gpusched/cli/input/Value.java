package io.gpusched.cli.input;

import com.google.common.base.Splitter;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;

/**
 * A cell of a table, or a scalar of a YAML file, that is not empty. Each way to read it blames its
 * place when the text does not fit.
 *
 * @param unit what a bare number counts, if the column's header says so
 */
record Value(Place place, String text, String unit, DecimalMarks marks) {
  private static final int MAX_NUMBER_LENGTH = 100;

  /** Returns what {@code reader} makes of the text. */
  <T> T as(Function<String, T> reader) {
    return place.check(() -> reader.apply(text));
  }

  /** Returns what {@code reader} makes of the text, with a plain number and its unit. */
  <T> T asAmount(Function<String, T> reader) {
    if (text.length() > MAX_NUMBER_LENGTH) {
      throw fault("is longer than the " + MAX_NUMBER_LENGTH + " characters that a number may have");
    }
    String plain = marks.plain(text, place);
    return place.check(
        () ->
            reader.apply(unit.isEmpty() || !Amounts.isNumber(plain) ? plain : plain + " " + unit));
  }

  int whole(int least, int most) {
    return asAmount(number -> Amounts.whole(number, least, most));
  }

  long millis() {
    return asAmount(Amounts::millis);
  }

  long bytes() {
    return asAmount(Amounts::bytes);
  }

  Duration duration() {
    return asAmount(Durations::parse);
  }

  boolean isTrue() {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "y", "on", "1", "1.0" -> true;
      case "false", "no", "n", "off", "0", "0.0" -> false;
      default -> throw fault("is neither true nor false");
    };
  }

  /** Returns whether it spells out that there is no limit. */
  boolean isUnlimited() {
    return text.equalsIgnoreCase("unlimited");
  }

  /** Reads {@code a|b}. */
  List<String> items() {
    return Splitter.on('|').trimResults().omitEmptyStrings().splitToList(text);
  }

  /** Reads {@code rack=a|zone=1}. */
  Map<String, String> labels() {
    Map<String, String> labels = new LinkedHashMap<>();
    for (String item : items()) {
      List<String> pair = Splitter.on('=').trimResults().splitToList(item);
      if (pair.size() != 2 || pair.get(0).isEmpty()) {
        throw fault("is not a list of labels such as rack=a|zone=1");
      }
      String earlier = labels.put(pair.get(0), pair.get(1));
      if (earlier != null && !earlier.equals(pair.get(1))) {
        throw fault("gives the label " + Names.quote(pair.get(0)) + " two values");
      }
    }
    return labels;
  }

  /** Returns a sentence that names the place and the text, followed by {@code predicate}. */
  String remark(String predicate) {
    return place + ": " + Names.quote(text) + " " + predicate;
  }

  BadInputException fault(String predicate) {
    return new BadInputException(remark(predicate));
  }
}
