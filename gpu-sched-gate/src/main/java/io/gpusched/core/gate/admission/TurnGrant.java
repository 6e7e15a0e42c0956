package io.gpusched.core.gate.admission;

/** The permit of a client that has waited its longest. It is let alone long enough to be of use. */
final class TurnGrant extends Grant {
  private final long endsAt;
  private volatile boolean asked;

  TurnGrant(Access access, int cell, long endsAt) {
    super(access, cell);
    this.endsAt = endsAt;
  }

  /** Says no the first time however late that is, so that a loop on it does some work. */
  @Override
  public boolean shouldYield() {
    boolean first = !asked;
    asked = true;
    return first ? isClosed() || !access.isUsable() : super.shouldYield();
  }

  @Override
  boolean mustYield() {
    return access.now() < endsAt ? !access.isUsable() : super.mustYield();
  }

  @Override
  void closing() {
    access.endTurn();
  }
}
