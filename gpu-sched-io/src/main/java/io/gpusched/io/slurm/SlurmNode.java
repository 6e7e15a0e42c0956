package io.gpusched.io.slurm;

import static java.util.stream.Collectors.toCollection;

import io.gpusched.check.Checks;
import io.gpusched.check.MigProfiles;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.resource.Resources;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A node as Slurm lists it. Its memory is in MiB. */
record SlurmNode(
    Place place,
    String name,
    long cpus,
    long memory,
    Tres gres,
    Set<String> partitions,
    Set<String> features,
    boolean isDown) {
  static final String PARTITION_LABEL = "partition/";
  static final String FEATURE_LABEL = "feature/";

  /** A cloud node that is POWERED_DOWN is not down, since Slurm starts it when a job needs it. */
  private static final Pattern DOWN =
      Pattern.compile("(?i)(?<![a-z_])(?:down|drain|drng|fail|futu?r|inval)");

  /** Returns whether a state, such as {@code IDLE+DRAIN} or {@code down*}, takes no new jobs. */
  static boolean meansDown(String state) {
    return DOWN.matcher(state).find();
  }

  /** Reads {@code a,b}. sinfo puts a star after the default partition. */
  static Set<String> names(String text) {
    return Tres.isNone(text)
        ? Set.of()
        : Stream.of(text.split(",", -1))
            .map(name -> name.endsWith("*") ? name.substring(0, name.length() - 1) : name)
            .collect(toCollection(LinkedHashSet::new));
  }

  /** Joins this with another listing of the same node, as sinfo prints one for each partition. */
  SlurmNode join(SlurmNode other) {
    if (cpus != other.cpus || memory != other.memory || !gres.equals(other.gres)) {
      throw other.place.fault(
          "%s has other CPUs, memory or GRES than on line %d"
              .formatted(Names.quote(name), place.line()));
    }
    Set<String> both = new LinkedHashSet<>(partitions);
    both.addAll(other.partitions);
    return new SlurmNode(place, name, cpus, memory, gres, both, features, isDown || other.isDown);
  }

  /** Returns the MIG profile in a GPU type, such as {@code nvidia_a100_3g.20gb}. */
  static Optional<String> migProfile(String type) {
    return MigProfiles.find(type.toLowerCase(Locale.ROOT)).filter(MigProfiles::isName);
  }

  boolean hasMig() {
    return gres.byType(Tres.GPU).keySet().stream().anyMatch(type -> migProfile(type).isPresent());
  }

  Node toNode() {
    Checks.range("the number of GPUs on " + name, gres.total(Tres.GPU), 0, Node.MAX_GPUS);
    Node.Builder node = Node.builder(name).resources(resources(cpus, memory));
    partitions.forEach(partition -> node.label(PARTITION_LABEL + partition, "true"));
    features.forEach(feature -> node.label(FEATURE_LABEL + feature, "true"));
    Stream.of(Tres.SHARD, Tres.MPS)
        .filter(shared -> gres.total(shared) > 0)
        .forEach(shared -> node.label(shared, "true"));
    List<Gpu> gpus = new ArrayList<>();
    gres.byType(Tres.GPU).forEach((type, count) -> addGpus(gpus, type, count));
    addGpus(gpus, "", gres.untyped(Tres.GPU));
    return node.gpus(gpus).build();
  }

  static Resources resources(long cpus, long mebibytes) {
    return Resources.builder()
        .amount(Resources.CPU, cpus * 1000)
        .amount(Resources.MEMORY, mebibytes << 20)
        .build();
  }

  private static void addGpus(List<Gpu> gpus, String type, long count) {
    for (int i = 0; i < count; i++) {
      Gpu.Builder gpu = Gpu.builder(Integer.toString(gpus.size()), gpus.size());
      if (!type.isEmpty()) {
        gpu.model(type);
      }
      migProfile(type)
          .ifPresent(
              profile -> gpu.migProfile(profile).memoryBytes(MigProfiles.nominalBytes(profile)));
      gpus.add(gpu.build());
    }
  }
}
