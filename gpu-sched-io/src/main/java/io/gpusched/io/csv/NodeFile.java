package io.gpusched.io.csv;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.io.BadInputException;
import io.gpusched.io.check.ClusterSize;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads nodes from CSV, with our columns or with those of Alibaba's openb trace. */
public final class NodeFile {
  private static final Columns COLUMNS =
      new Columns(
          "name cpu memory gpus gpu_model gpu_memory gpu_slots gpu_mode gpus_per_link gpus_per_numa labels",
          "sn=name cpu_milli=cpu:m memory_mib=memory:Mi gpu=gpus model=gpu_model");

  private NodeFile() {}

  /**
   * Returns the nodes in file order.
   *
   * @throws BadInputException naming the file, line, column and cause
   */
  public static List<Node> read(Path path, Consumer<String> warnings) {
    List<Node> nodes = new ArrayList<>();
    ClusterSize size = new ClusterSize();
    Table.read(
        path,
        COLUMNS,
        ClusterSize.MAX_NODES,
        warnings,
        row -> {
          Node node = nodeOf(row);
          nodes.add(row.name().place().check(() -> size.count(node)));
        });
    return nodes;
  }

  private static Node nodeOf(Row row) {
    Node.Builder node = row.name().as(Node::builder).resources(row.resources());
    row.set("labels", cell -> node.labels(cell.labels()));
    int count = row.get("gpus").map(cell -> cell.whole(0, Node.MAX_GPUS)).orElse(0);
    if (count == 0) {
      return node.build();
    }
    List<Gpu> alike = node.gpus(count, deviceOf(row)).build().gpus();
    int perLink = row.get("gpus_per_link").map(cell -> cell.whole(0, count)).orElse(0);
    int perNuma = row.get("gpus_per_numa").map(cell -> cell.whole(0, count)).orElse(0);
    return node.gpus(alike.stream().map(gpu -> wired(gpu, perLink, perNuma)).toList()).build();
  }

  private static Gpu wired(Gpu gpu, int perLink, int perNuma) {
    Gpu linked =
        perLink < 2 ? gpu : gpu.toBuilder().linkGroup("link" + gpu.index() / perLink).build();
    return perNuma == 0 ? linked : linked.toBuilder().numaNode(gpu.index() / perNuma).build();
  }

  private static Gpu deviceOf(Row row) {
    Gpu.Builder gpu = Gpu.builder("0", 0);
    row.set("gpu_model", cell -> gpu.model(cell.text()));
    row.set("gpu_memory", cell -> gpu.memoryBytes(row.bytes(cell)));
    row.setLimit("gpu_slots", cell -> gpu.slots(cell.whole(1, Gpu.MAX_SLOTS)));
    row.set("gpu_mode", cell -> gpu.computeMode(ComputeMode.parse(cell.text())));
    return gpu.build();
  }
}
