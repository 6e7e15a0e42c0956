package io.gpusched.io.csv;

import io.gpusched.check.MigProfiles;
import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.io.BadInputException;
import io.gpusched.io.check.ClusterSize;
import io.gpusched.io.text.Value;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Reads nodes from CSV, with our columns or with those of Alibaba's openb trace. */
public final class NodeFile {
  private static final Columns COLUMNS =
      new Columns(
          "name cpu memory gpus gpu_model gpu_memory gpu_slots gpu_mode gpus_per_link gpus_per_numa"
              + " mig_profiles mig_slices labels",
          "sn=name cpu_milli=cpu:m memory_mib=memory:Mi gpu=gpus model=gpu_model");

  private static final int MOST_SLICES = 8;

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
    Optional<Value> profiles = row.get("mig_profiles");
    if (count == 0 && profiles.isPresent()) {
      throw profiles.get().fault("says how each card is split, but the row has no gpus");
    }
    if (profiles.isEmpty() && row.get("mig_slices").isPresent()) {
      throw row.get("mig_slices")
          .get()
          .fault("goes with mig_profiles, which this row does not have");
    }
    if (count == 0) {
      return node.build();
    }
    Gpu.Builder card = deviceOf(row).toBuilder();
    int perLink = row.get("gpus_per_link").map(cell -> cell.whole(0, count)).orElse(0);
    int perNuma = row.get("gpus_per_numa").map(cell -> cell.whole(0, count)).orElse(0);
    List<Gpu> gpus = new ArrayList<>();
    for (int index = 0; index < count; index++) {
      Gpu whole = card.id(Integer.toString(index)).index(index).build();
      if (profiles.isEmpty()) {
        gpus.add(wired(whole, perLink, perNuma));
      } else {
        addInstances(wired(whole, 0, perNuma), profiles.get(), row, gpus);
      }
    }
    return row.name().place().check(node.gpus(gpus)::build);
  }

  /** An instance is taken to have the memory that its profile names. */
  private static void addInstances(Gpu card, Value profiles, Row row, List<Gpu> gpus) {
    int slices =
        row.get("mig_slices")
            .map(cell -> cell.whole(1, MOST_SLICES))
            .orElse(MigProfiles.USUAL_SLICES);
    int used = 0;
    long memory = 0;
    for (String item : profiles.items()) {
      String profile = profiles.place().check(() -> MigProfiles.check(item));
      used += MigProfiles.slices(profile);
      if (used > slices) {
        throw profiles.fault("takes more than the " + slices + " slices of a card");
      }
      // Compute instances, such as 1c.3g.40gb, share the memory that they name.
      memory += profile.contains("c.") ? 0 : MigProfiles.nominalBytes(profile);
      // Profiles round up, so together they may name a little more than the card has.
      if (memory > 1.25 * card.memoryBytes().orElse(Long.MAX_VALUE)) {
        throw profiles.fault("takes more than the gpu_memory of a card");
      }
      gpus.add(
          card.toBuilder()
              .id(Integer.toString(gpus.size()))
              .index(gpus.size())
              .migProfile(profile, slices)
              .memoryBytes(MigProfiles.nominalBytes(profile))
              .build());
    }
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
