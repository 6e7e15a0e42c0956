package io.gpusched.io.text;

import io.gpusched.io.BadInputException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A cell of a table, or a scalar of a YAML file, that is not empty. Each way to read it blames its
 * place when the text does not fit.
 *
 * @param unit what a bare number counts, if the column's header says so
 */
public record Value(Place place, String text, String unit, DecimalMarks marks) {
  private static final int MAX_NUMBER_LENGTH = 100;

  /** Returns what {@code reader} makes of the text. */
  public <T> T as(Function<String, T> reader) {
    return place.check(() -> reader.apply(text));
  }

  /** Returns what {@code reader} makes of the text, with a plain number and its unit. */
  public <T> T asAmount(Function<String, T> reader) {
    if (text.length() > MAX_NUMBER_LENGTH) {
      throw fault("is longer than the " + MAX_NUMBER_LENGTH + " characters that a number may have");
    }
    String plain = marks.plain(text, place);
    return place.check(
        () ->
            reader.apply(unit.isEmpty() || !Amounts.isNumber(plain) ? plain : plain + " " + unit));
  }

  public int whole(int least, int most) {
    return asAmount(number -> Amounts.whole(number, least, most));
  }

  public long millis() {
    return asAmount(Amounts::millis);
  }

  /** Reads memory, with a warning if it is a bare number below {@code leastLikely}. */
  public long bytes(long leastLikely, Consumer<String> warnings) {
    long bytes = asAmount(Amounts::bytes);
    if (bytes > 0 && bytes < leastLikely && asAmount(Amounts::isNumber)) {
      warnings.accept(remark("has no unit, so it counts bytes. Add one, such as Gi"));
    }
    return bytes;
  }

  public Duration duration() {
    return asAmount(Durations::parse);
  }

  public boolean isTrue() {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "y", "on", "1", "1.0" -> true;
      case "false", "no", "n", "off", "0", "0.0" -> false;
      default -> throw fault("is neither true nor false");
    };
  }

  /** Reads {@code a|b}. */
  public List<String> items() {
    return Stream.of(text.split("\\|")).map(Names::clean).filter(item -> !item.isEmpty()).toList();
  }

  /** Reads {@code rack=a|zone=1}. */
  public Map<String, String> labels() {
    Map<String, String> labels = new LinkedHashMap<>();
    for (String item : items()) {
      List<String> pair = Stream.of(item.split("=", -1)).map(Names::clean).toList();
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
  public String remark(String predicate) {
    return place + ": " + Names.quote(text) + " " + predicate;
  }

  public BadInputException fault(String predicate) {
    return new BadInputException(remark(predicate));
  }
}
