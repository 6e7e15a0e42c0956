package io.gpusched.io.slurm;

import io.gpusched.io.text.TextFile;
import java.util.List;

/** The lines of a file that one of Slurm's commands printed. */
final class Lines {
  /** A shell's prompt or a title may stand above the output. */
  static final int MAX_TITLE_LINES = 100;

  private static final int MAX_LINES = 4_000_000;
  private static final int MAX_LENGTH = 1 << 20;

  private Lines() {}

  static List<String> of(TextFile file) {
    List<String> lines = file.text().lines().limit(MAX_LINES + 1L).toList();
    if (lines.size() > MAX_LINES) {
      throw file.place(lines.size(), 1).fault("past the limit of 4,000,000 lines");
    }
    for (int i = 0; i < lines.size(); i++) {
      if (lines.get(i).length() > MAX_LENGTH) {
        throw file.place(i + 1L, 1)
            .fault("the line is longer than the limit of 1,048,576 characters");
      }
    }
    return lines;
  }

  /** Returns whether a line is blank, a comment or a Markdown fence. */
  static boolean isRemark(String line) {
    return line.startsWith("#")
        || line.startsWith("```")
        || line.chars()
            .allMatch(character -> character == '|' || Character.isWhitespace(character));
  }
}
