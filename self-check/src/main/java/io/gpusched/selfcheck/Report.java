package io.gpusched.selfcheck;

/** Prints each finding as it comes, and counts the failures. */
final class Report {
  private int passed;
  private int failed;

  void check(String what, boolean holds, Object detail) {
    System.out.println((holds ? "ok    " : "FAIL  ") + what + ": " + detail);
    if (holds) {
      passed++;
    } else {
      failed++;
    }
  }

  void same(String what, Object ours, Object theirs) {
    check(
        what, ours.equals(theirs), ours.equals(theirs) ? ours : ours + ", but should be " + theirs);
  }

  void near(String what, long ours, long theirs, long tolerance) {
    check(what, Math.abs(ours - theirs) <= tolerance, ours + " against " + theirs);
  }

  void note(String text) {
    System.out.println("      " + text);
  }

  void skip(String what, String why) {
    System.out.println("skip  " + what + ": " + why);
  }

  /** Prints the totals, and returns whether nothing failed. */
  boolean finish() {
    System.out.println("\n" + passed + " passed, " + failed + " failed");
    return failed == 0;
  }
}
