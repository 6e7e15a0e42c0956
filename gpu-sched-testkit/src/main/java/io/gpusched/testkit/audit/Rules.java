package io.gpusched.testkit.audit;

import java.util.Optional;

/** Turns a broken rule into an {@link AssertionError}. */
final class Rules {
  private Rules() {}

  static void require(boolean holds, String rule, Object subject) {
    if (!holds) {
      throw new AssertionError(rule + ": " + subject);
    }
  }

  static void requireNone(Optional<String> fault, String rule, Object subject) {
    if (fault.isPresent()) {
      throw new AssertionError(rule + ": " + subject + ": " + fault.get());
    }
  }

  static <T> T agree(String what, T actual, T expected) {
    if (!actual.equals(expected)) {
      throw new AssertionError(what + " must be " + expected + ", but is " + actual);
    }
    return actual;
  }
}
