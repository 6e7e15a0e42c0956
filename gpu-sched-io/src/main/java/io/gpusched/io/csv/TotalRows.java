package io.gpusched.io.csv;

import io.gpusched.io.text.Value;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Watches a table's names for a row that only adds up the others, as spreadsheets have. */
final class TotalRows {
  private static final String WORD =
      "(?:grand|sub)?[ _.-]?(?:totals?|sums?|overall|average|totaa?le?|totalt|summ[ae]|somm[ae]|s[ou]ma"
          + "|(?:ins)?gesamt(?:summe|ergebnis)?|razem|итого|всего|合[计計]|[总總][计計]|[Σ∑])";
  private static final String MARKS = "[\\p{P}=\\h]*+";
  private static final Pattern ALONE =
      Pattern.compile("(?iu)" + MARKS + WORD + "(?:\\h?\\(.*\\))?" + MARKS);
  private static final Pattern IN_A_PHRASE =
      Pattern.compile("(?iu)" + WORD + ":?\\h.*|.*\\h" + WORD + ":?");

  private @Nullable Value suspect;
  private @Nullable Value last;
  private int rows;

  void add(Value name) {
    rows++;
    last = ALONE.matcher(name.text()).matches() ? name : null;
    if (suspect == null && (last != null || IN_A_PHRASE.matcher(name.text()).matches())) {
      suspect = name;
    }
  }

  /** Refuses the latest row if it is named as a total, and is not the only one. */
  void refuseLast() {
    if (rows > 1 && last != null) {
      throw last.fault("looks like a sum of the rows above. Delete this row, or rename it");
    }
  }

  /** Warns of the first row that may be a total, though it may as well be a real name. */
  void warnOfOthers(Consumer<String> warnings) {
    if (rows > 1 && suspect != null) {
      warnings.accept(suspect.remark("is read like any other row. If it is a sum, delete it"));
    }
  }
}
