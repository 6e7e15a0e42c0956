package io.gpusched.cli.input;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Reads nodes from CSV, with our columns or with those of Alibaba's openb trace. */
public final class NodeFile {
  static final int MAX_LINES = 200_000;
  static final int MAX_GPUS = 1_000_000;

  private static final Columns COLUMNS =
      new Columns(
              "name",
              "cpu",
              "memory",
              "gpus",
              "gpu_model",
              "gpu_memory",
              "gpu_slots",
              "gpu_mode",
              "labels")
          .also("sn", "name", "")
          .also("cpu_milli", "cpu", "m")
          .also("memory_mib", "memory", "Mi")
          .also("gpu", "gpus", "")
          .also("model", "gpu_model", "");

  private final List<Node> nodes = new ArrayList<>();
  private Resources countable =
      Resources.builder()
          .amount(Resources.CPU, Long.MAX_VALUE)
          .amount(Resources.MEMORY, Long.MAX_VALUE)
          .build();
  private int gpus;

  private NodeFile() {}

  /**
   * Returns the nodes in file order.
   *
   * @throws BadInputException naming the file, line, column and cause
   */
  public static List<Node> read(Path path, Consumer<String> warnings) {
    NodeFile file = new NodeFile();
    Table.read(path, COLUMNS, MAX_LINES, warnings, file::add);
    return file.nodes;
  }

  private void add(Row row) {
    Resources resources = row.resources();
    if (!resources.fitsIn(countable)) {
      throw row.name().fault("takes the cluster's total cpu or memory past what 64 bits can hold");
    }
    countable = countable.minus(resources);
    Node.Builder node = row.name().as(Node::builder).resources(resources);
    row.set("labels", cell -> node.labels(cell.labels()));
    int count = row.get("gpus").map(cell -> cell.whole(0, Node.MAX_GPUS)).orElse(0);
    gpus += count;
    if (gpus > MAX_GPUS) {
      throw row.name().fault("takes the cluster past the limit of 1,000,000 GPUs");
    }
    if (count > 0) {
      node.gpus(count, deviceOf(row));
    }
    nodes.add(node.build());
  }

  private static Gpu deviceOf(Row row) {
    Gpu.Builder gpu = Gpu.builder("0", 0);
    row.set("gpu_model", cell -> gpu.model(cell.text()));
    row.set("gpu_memory", cell -> gpu.memoryBytes(row.bytes(cell)));
    row.set(
        "gpu_slots", cell -> cell.isUnlimited() ? gpu : gpu.slots(cell.whole(1, Gpu.MAX_SLOTS)));
    row.set("gpu_mode", cell -> gpu.computeMode(ComputeMode.parse(cell.text())));
    return gpu.build();
  }
}
