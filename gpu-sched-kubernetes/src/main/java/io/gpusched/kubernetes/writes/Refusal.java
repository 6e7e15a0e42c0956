package io.gpusched.kubernetes.writes;

/** Says that a pod cannot have what it was to get, so that it must be placed again. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1;

  Refusal(String sentence) {
    super(sentence);
  }

  static void unless(boolean holds, String sentence) {
    if (!holds) {
      throw new Refusal(sentence);
    }
  }
}
