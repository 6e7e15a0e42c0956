package io.gpusched.io.slurm;

import io.gpusched.io.check.ClusterSize;
import io.gpusched.io.text.Names;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Expands Slurm's lists of nodes, such as {@code gpu[01-04,07],rack[1-2]n[1-8]}. */
final class HostList {
  private static final int MAX_NAME_LENGTH = 255;
  private static final Pattern PART = Pattern.compile("\\[([^\\[\\]]++)]|([^\\[\\],\\s]++)|,");
  private static final Pattern RANGE = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

  private HostList() {}

  /** Returns the names in order, or throws IllegalArgumentException. */
  static List<String> expand(String text) {
    List<String> all = new ArrayList<>();
    List<String> names = List.of("");
    Matcher part = PART.matcher(text);
    for (int at = 0; at < text.length(); at = part.end()) {
      if (!part.region(at, text.length()).lookingAt()) {
        throw notAList(text);
      }
      if (part.group().equals(",")) {
        all.addAll(names);
        names = List.of("");
      } else {
        List<String> endings =
            part.group(1) == null ? List.of(part.group()) : numbers(part.group(1), text);
        requireFew(all.size() + (long) names.size() * endings.size(), text);
        names = names.stream().flatMap(name -> endings.stream().map(name::concat)).toList();
        if (names.get(0).length() > MAX_NAME_LENGTH) {
          throw notAList(text);
        }
      }
    }
    all.addAll(names);
    if (all.contains("")) {
      throw notAList(text);
    }
    return all;
  }

  /** The low end of a range gives the width, so that 08-10 keeps its zeros. */
  private static List<String> numbers(String ranges, String text) {
    List<String> numbers = new ArrayList<>();
    for (String item : ranges.split(",", -1)) {
      Matcher range = RANGE.matcher(item);
      if (!range.matches()) {
        throw notAList(text);
      }
      int low = Integer.parseInt(range.group(1));
      int high = range.group(2) == null ? low : Integer.parseInt(range.group(2));
      if (high < low) {
        throw notAList(text);
      }
      requireFew(numbers.size() + high - low + 1L, text);
      for (int number = low; number <= high; number++) {
        String digits = Integer.toString(number);
        numbers.add("0".repeat(Math.max(0, range.group(1).length() - digits.length())) + digits);
      }
    }
    return numbers;
  }

  private static void requireFew(long count, String text) {
    if (count > ClusterSize.MAX_NODES) {
      throw new IllegalArgumentException(Names.quote(text) + " is past the limit of 200,000 nodes");
    }
  }

  private static IllegalArgumentException notAList(String text) {
    return new IllegalArgumentException(
        Names.quote(text) + " is not a list of nodes such as gpu[01-04,07]");
  }
}
