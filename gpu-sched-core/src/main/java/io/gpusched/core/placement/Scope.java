package io.gpusched.core.placement;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.Demand;
import io.gpusched.core.ledger.Ledger;
import io.gpusched.core.ledger.NodeState;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * The nodes that a search may use: all of them, or those that share one value of a label.
 *
 * @param label the label, or null for the whole cluster
 */
public record Scope(Collection<NodeState> nodes, @Nullable String label, String value) {
  public static Scope wholeCluster(Ledger ledger) {
    return new Scope(ledger.nodes().all(), null, "");
  }

  /** Returns the nodes that a workload may use together with this one, which must suit it. */
  public static Scope around(NodeState node, Demand demand, Ledger ledger) {
    String label = demand.workload().constraints().sameLabel().orElse(null);
    if (label == null) {
      return wholeCluster(ledger);
    }
    String value = requireNonNull(node.node().labels().get(label));
    return new Scope(requireNonNull(ledger.nodes().domains(label).get(value)), label, value);
  }

  public boolean isWholeCluster() {
    return label == null;
  }

  public boolean contains(NodeState node) {
    return label == null || value.equals(node.node().labels().get(label));
  }
}
