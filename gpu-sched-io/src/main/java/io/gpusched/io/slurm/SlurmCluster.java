package io.gpusched.io.slurm;

import io.gpusched.cluster.Node;
import io.gpusched.io.BadInputException;
import io.gpusched.io.check.ClusterSize;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.TextFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** The nodes of a Slurm cluster, in the order of their file. */
final class SlurmCluster {
  private static final int MAX_LISTINGS = 4_000_000;

  private final Path path;
  private final Map<String, SlurmNode> byName = new LinkedHashMap<>();
  private final Map<String, List<SlurmNode>> byPartition = new HashMap<>();
  private final Set<String> features = new HashSet<>();
  private int listings;

  private SlurmCluster(Path path) {
    this.path = path;
  }

  /** Reads the output of scontrol or of sinfo, whichever the file holds. */
  static SlurmCluster read(Path path, Consumer<String> warnings) {
    TextFile file = TextFile.read(path, TextFile.MAX_MIB, warnings);
    SlurmCluster cluster = new SlurmCluster(path);
    cluster.read(file, Lines.of(file));
    if (cluster.byName.isEmpty()) {
      throw new BadInputException(
          "%s: found no nodes. Run: %s, or: %s"
              .formatted(path, ScontrolNodes.COMMAND, SinfoTable.COMMAND));
    }
    for (SlurmNode node : cluster.byName.values()) {
      cluster.features.addAll(node.features());
      for (String partition : node.partitions()) {
        cluster.byPartition.computeIfAbsent(partition, absent -> new ArrayList<>()).add(node);
      }
    }
    if (!cluster.hasPartitions()) {
      warnings.accept(
          path
              + ": names no partitions, so any job may run on any node. Run: "
              + ScontrolNodes.COMMAND);
    }
    return cluster;
  }

  private void read(TextFile file, List<String> lines) {
    List<String> top = lines.stream().limit(Lines.MAX_TITLE_LINES).map(Names::clean).toList();
    if (top.stream().anyMatch(ScontrolNodes::startsANode)) {
      ScontrolNodes.read(file, lines, this::add);
      return;
    }
    for (int i = 0; i < top.size(); i++) {
      // The command itself may be above its output, and names the same columns.
      if (SinfoTable.isHeader(top.get(i)) && !top.get(i).contains("sinfo ")) {
        SinfoTable.read(file, lines, i, this::add);
        return;
      }
    }
  }

  private void add(SlurmNode node) {
    byName.merge(node.name(), node, SlurmNode::join);
    if (byName.size() > ClusterSize.MAX_NODES || ++listings > MAX_LISTINGS) {
      throw node.place().fault("past the limit of 200,000 nodes, listed 4,000,000 times in all");
    }
  }

  Optional<SlurmNode> node(String name) {
    return Optional.ofNullable(byName.get(name));
  }

  Collection<SlurmNode> nodes() {
    return byName.values();
  }

  boolean hasPartitions() {
    return !byPartition.isEmpty();
  }

  List<SlurmNode> partition(String name) {
    return byPartition.getOrDefault(name, List.of());
  }

  boolean hasFeature(String name) {
    return features.contains(name);
  }

  /**
   * Returns the nodes to replay on. The file shows today's states, so a node that is down now still
   * counts if the history shows that it was in use.
   */
  List<Node> toNodes(Set<String> used, Consumer<String> warnings) {
    Remarks remarks = new Remarks();
    ClusterSize size = new ClusterSize();
    List<Node> nodes = new ArrayList<>();
    for (SlurmNode node : byName.values()) {
      boolean wasUsed = used.contains(node.name());
      if (!wasUsed && node.isDown()) {
        remarks.add(
            "nodes left out, as they are down or drained and no job names them", node.name());
      } else if (!wasUsed && hasPartitions() && node.partitions().isEmpty()) {
        remarks.add("nodes left out, as they are in no partition", node.name());
      } else {
        if (node.isDown()) {
          remarks.add(
              "nodes kept though they are down or drained, as jobs ran on them", node.name());
        }
        nodes.add(node.place().check(() -> size.count(node.toNode())));
      }
    }
    if (nodes.isEmpty()) {
      throw new BadInputException(path + ": every node is down, drained or in no partition");
    }
    remarks.report(path, warnings);
    return nodes;
  }
}
