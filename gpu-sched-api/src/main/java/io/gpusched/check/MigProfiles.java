package io.gpusched.check;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that NVIDIA gives to the sizes of MIG instances. */
public final class MigProfiles {
  /** The compute slices of an A100, an H100 and most other cards that have MIG. */
  public static final int USUAL_SLICES = 7;

  /** A GPU instance such as 3g.40gb, or a compute instance in one, such as 1c.3g.40gb. */
  private static final Pattern NAME =
      Pattern.compile("(?:([1-8])c\\.)?([1-8])g\\.[1-9]\\d{0,3}gb(?:[-+][a-z.]{1,16})?");

  private MigProfiles() {}

  /** Returns whether a text, in any case, is such a name. */
  public static boolean isName(String text) {
    Matcher name = NAME.matcher(text.toLowerCase(Locale.ROOT));
    return name.matches() && (name.group(1) == null || name.group(1).compareTo(name.group(2)) <= 0);
  }

  /** Returns the first such name within a text, as in {@code nvidia.com/mig-1g.5gb}. */
  public static Optional<String> find(String text) {
    return NAME.matcher(text).results().map(MatchResult::group).findFirst();
  }

  /** Returns a name in lower case, or throws if it is none. */
  public static String check(String name) {
    if (!isName(name)) {
      throw Checks.invalid("MIG profile", "a name such as 1g.10gb", Checks.quote(name));
    }
    return name.toLowerCase(Locale.ROOT);
  }

  /** Returns how many of its card's compute slices an instance has. */
  public static int slices(String name) {
    return name.charAt(0) - '0';
  }

  /** Returns the memory that a profile names. An instance really has a little less. */
  public static long nominalBytes(String name) {
    return Long.parseLong(name.substring(name.indexOf("g.") + 2, name.indexOf("gb"))) << 30;
  }
}
