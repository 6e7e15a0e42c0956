package io.gpusched.core.pending;

import static java.util.Objects.requireNonNull;

import io.gpusched.core.ledger.NodeState;
import io.gpusched.core.ledger.NodeTable;
import io.gpusched.core.ledger.Quota;
import io.gpusched.core.preemption.Need;
import io.gpusched.core.preemption.NodeSelector;
import io.gpusched.core.tree.SummaryTree;
import java.util.Comparator;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The blocked waiters of one line that can use the same nodes, indexed by what they need. */
final class Bucket extends Watcher {
  /**
   * What the waiters of a bucket share.
   *
   * @param ofOwners whether they have reservations
   */
  record Key(NodeSelector selector, Quota quota, boolean ofOwners) {}

  final Line line;
  final Key key;

  /** A label that all its nodes have, under which its line files it, or null if they need none. */
  final Map.@Nullable Entry<String, String> label;

  final SummaryTree<ClassEntry, ClassEntry> classes =
      new SummaryTree<>(ClassEntry.BY_NEED, Function.identity(), ClassEntry::merge);

  Bucket(Line line, Key key, NodeTable nodes) {
    this.line = line;
    this.key = key;
    // The rarest label lets the fewest nodes disturb it.
    label =
        key.selector.constraints().nodeLabels().entrySet().stream()
            .min(Comparator.comparingInt(one -> nodes.withLabels(Map.ofEntries(one)).size()))
            .orElse(null);
  }

  boolean suits(NodeState node) {
    return passesOrThrows(() -> key.selector.matches(node));
  }

  /**
   * Runs a test that calls a node filter. If that throws, even an error, the waiter is tried after
   * all, and its attempt reports it.
   */
  static boolean passesOrThrows(BooleanSupplier test) {
    try {
      return test.getAsBoolean();
    } catch (RuntimeException | Error e) {
      return true;
    }
  }

  /** Returns what none of its waiters needs less than. It must have some. */
  Need need() {
    return requireNonNull(classes.root()).summary().need();
  }
}
