package io.gpusched.cluster;

import io.gpusched.check.Checks;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The levels of a cluster's network, widest first, each named by a node label. Immutable.
 *
 * <p>A <i>domain</i> of a level is the nodes that agree on its label and on those of the wider
 * levels, so rack 1 of one zone is not rack 1 of another. A node that lacks one of those labels is
 * a domain of its own.
 */
public final class Topology {
  /** The most levels that a cluster may have. */
  public static final int MAX_LEVELS = 16;

  private static final Topology NONE = new Topology(List.of());

  private final List<String> levels;

  private Topology(List<String> levels) {
    this.levels = levels;
  }

  /** Returns the topology that has no levels. */
  public static Topology none() {
    return NONE;
  }

  /** Returns the one with these levels, such as {@code "zone", "block", "rack"}. */
  public static Topology of(String... levels) {
    return of(List.of(levels));
  }

  /** Returns the one with these levels, widest first. */
  public static Topology of(List<String> levels) {
    Checks.range("the number of topology levels", levels.size(), 0, MAX_LEVELS);
    Set<String> seen = new HashSet<>();
    for (String level : levels) {
      if (!seen.add(Checks.name("topology level", level))) {
        throw Checks.listedTwice("topology level", level);
      }
    }
    return new Topology(List.copyOf(levels));
  }

  /** Returns the labels that name the levels, widest first. */
  public List<String> levels() {
    return levels;
  }

  /**
   * Returns a name that two nodes share exactly if they are in one domain of a label. For a label
   * that is no level it is the label's value, and empty if the node has none.
   */
  public Optional<String> domainOf(Node node, String label) {
    int level = levels.indexOf(label);
    if (level < 0) {
      return Optional.ofNullable(node.labels().get(label));
    }
    StringBuilder path = new StringBuilder();
    for (String wider : levels.subList(0, level + 1)) {
      String value = node.labels().get(wider);
      if (value == null) {
        return Optional.of("node " + node.name());
      }
      // With its length before it, no value can pass for two.
      path.append(value.length()).append(':').append(value);
    }
    return Optional.of(path.toString());
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Topology that && levels.equals(that.levels);
  }

  @Override
  public int hashCode() {
    return levels.hashCode();
  }

  @Override
  public String toString() {
    return "Topology" + levels;
  }
}
