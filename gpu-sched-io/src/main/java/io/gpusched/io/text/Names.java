package io.gpusched.io.text;

import java.text.Normalizer;
import java.util.regex.Pattern;

/** Compares and shows the names that people type. */
public final class Names {
  private static final int MAX_SHOWN = 60;
  private static final String PADDING = "\\p{IsWhite_Space}\u200b\ufeff";
  private static final Pattern PADDED =
      Pattern.compile("^[%1$s]++|(?<![%1$s])[%1$s]++\\z".formatted(PADDING));

  private Names() {}

  /** Returns text in quotes, short enough for a message. */
  public static String quote(String text) {
    return "'" + (text.length() > MAX_SHOWN ? text.substring(0, MAX_SHOWN) + "..." : text) + "'";
  }

  /** Returns text that stays on one line, and that a terminal does not take for a command. */
  public static String printable(String text) {
    return text.replaceAll("\\p{Cc}", " ");
  }

  /** Returns text without padding, and with each accented letter in its one composed form. */
  public static String clean(String text) {
    if (text.chars().allMatch(character -> character > ' ' && character <= '~')) {
      return text; // Nearly every cell of a large file is plain already.
    }
    return Normalizer.normalize(PADDED.matcher(text).replaceAll(""), Normalizer.Form.NFC);
  }
}
