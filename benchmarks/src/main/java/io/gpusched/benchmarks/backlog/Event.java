package io.gpusched.benchmarks.backlog;

/** What happens to a cluster with a backlog, and how that cluster is set up. */
enum Event {
  RELEASE("release", "a release"),
  SUBMIT("submit", "a submit"),
  LABEL("label", "a change of one node's label"),
  RELEASE_HOOKS("releaseHooks", "a release under a fit test and a veto"),
  RELEASE_AT_MAX("releaseAtMax", "a release in a queue at its max"),
  RELEASE_ALIKE("releaseAlike", "a release among 10 kinds of waiter"),
  RELEASE_ALIKE_HOOKS("releaseAlikeHooks", "a release among 10 kinds of waiter under hooks"),
  RELEASE_ELASTIC("releaseElastic", "a release while the small jobs wait to grow"),
  RELEASE_MOVABLE(
      "releaseMovable",
      "a release while the small jobs are movable and a hundredth of them have ended");

  final String key;
  final String words;

  Event(String key, String words) {
    this.key = key;
    this.words = words;
  }

  boolean isInTheRelease() {
    return this != RELEASE_ELASTIC && this != RELEASE_MOVABLE;
  }

  boolean hasHooks() {
    return this == RELEASE_HOOKS || this == RELEASE_ALIKE_HOOKS;
  }

  /** Returns how many different requests the waiters have among them. */
  int kinds() {
    return this == RELEASE_ALIKE || this == RELEASE_ALIKE_HOOKS ? 10 : Integer.MAX_VALUE;
  }
}
