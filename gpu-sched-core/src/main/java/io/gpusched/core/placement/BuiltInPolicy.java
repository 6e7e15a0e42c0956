package io.gpusched.core.placement;

import io.gpusched.policy.DeviceCandidate;
import io.gpusched.policy.NodeCandidate;
import io.gpusched.policy.Policy;
import java.util.Locale;

/**
 * The built-in policies. Each is only a name: its state, such as an index or the mix that it has
 * learned, belongs to the ledger that it works on.
 */
public enum BuiltInPolicy implements Policy {
  LEAST_FRAGMENTATION,
  PACKED,
  BALANCED,
  FIRST_FIT;

  @Override
  public double scoreNode(NodeCandidate candidate) {
    if (candidate instanceof NodeView view) {
      return view.strategies().ranking(this).nodeScore(view.state(), view.shape());
    }
    throw foreign(candidate);
  }

  @Override
  public double scoreDevice(DeviceCandidate candidate) {
    if (candidate instanceof DeviceView view) {
      NodeView node = view.node();
      return node.strategies()
          .ranking(this)
          .deviceScore(node.state(), view.device(), node.shape(), view.claimIndex());
    }
    throw foreign(candidate);
  }

  private IllegalArgumentException foreign(Object candidate) {
    return new IllegalArgumentException(
        this
            + " scores only the library's own candidates, not a "
            + candidate.getClass().getName());
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
