package io.gpusched.core.gate.admission;

import java.util.List;

/** A permit for several GPUs, which yields if any of them is wanted. */
final class JointGrant extends WatchedPermit {
  private final List<Grant> parts;

  JointGrant(List<Grant> parts) {
    this.parts = List.copyOf(parts);
  }

  @Override
  public boolean shouldYield() {
    return parts.stream().anyMatch(Grant::shouldYield);
  }

  @Override
  public void closeLate(long nanos) {
    parts.forEach(grant -> grant.closeLate(nanos));
  }

  @Override
  boolean mustYield() {
    return parts.stream().anyMatch(Grant::mustYield);
  }

  @Override
  boolean isClosed() {
    return parts.get(0).isClosed();
  }

  @Override
  Dispatcher dispatcher() {
    return parts.get(0).dispatcher();
  }
}
