package io.gpusched.check;

import java.text.Normalizer;
import java.util.Collection;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Compares the names that people type. Not part of the API. */
public final class Spelling {
  private static final int MOST_COMPARED = 60;
  private static final Pattern SPACING = Pattern.compile("[\\p{IsWhite_Space}\\u200b\\ufeff_.-]");

  private Spelling() {}

  /** Returns the known name that the fewest edits turn {@code name} into. There must be one. */
  public static String nearest(String name, Collection<String> known) {
    String wanted = key(name.substring(0, Math.min(name.length(), MOST_COMPARED)));
    String nearest = known.iterator().next();
    int least = Integer.MAX_VALUE;
    for (String candidate : known) {
      String other = key(candidate);
      // An abbreviation, such as mem, is nearer to its word than to any short name.
      boolean abbreviates = !wanted.isEmpty() && other.startsWith(wanted);
      int cost = edits(wanted, other) * (abbreviates ? 1 : 4);
      if (cost < least) {
        least = cost;
        nearest = candidate;
      }
    }
    return nearest;
  }

  /** Returns what is left of a header or keyword once case and spacing are set aside. */
  public static String key(String text) {
    return SPACING
        .matcher(Normalizer.normalize(text, Normalizer.Form.NFKC))
        .replaceAll("")
        .toLowerCase(Locale.ROOT);
  }

  private static int edits(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 0; j < to.length(); j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j) ? 0 : 1);
        diagonal = row[j + 1];
        row[j + 1] = Math.min(replaced, 1 + Math.min(row[j], diagonal));
      }
    }
    return row[to.length()];
  }
}
