package io.gpusched.io.slurm;

import static java.util.Objects.requireNonNull;

import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.TextFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads what {@code scontrol show nodes} prints, with a node on one line or on several. */
final class ScontrolNodes {
  static final String COMMAND = "scontrol --all show nodes";

  private static final String NAME = "NodeName";
  private static final Pattern FIELD = Pattern.compile("(?<!\\S)(\\w++)=(\\S*+)");

  /** scontrol prints this for every node, right after the last field that is read. */
  private static final String BOOT_TIME = "BootTime";

  /** People write these, so they may hold anything. They come after all that is read. */
  private static final Set<String> FREE_TEXT = Set.of("Reason", "Comment", "Extra");

  private record Field(Place place, String text) {
    <T> T as(Function<String, T> reader) {
      return place.check(() -> reader.apply(text));
    }
  }

  private final Map<String, Field> fields = new HashMap<>();

  private ScontrolNodes() {}

  static boolean startsANode(String line) {
    return line.startsWith(NAME + "=");
  }

  static void read(TextFile file, List<String> lines, Consumer<SlurmNode> nodes) {
    ScontrolNodes node = null;
    boolean listsBootTimes = false;
    boolean inFreeText = false;
    for (int i = 0; i < lines.size(); i++) {
      String line = Names.clean(lines.get(i));
      if (startsANode(line)) {
        if (node != null) {
          node.hand(nodes);
          listsBootTimes = node.fields.containsKey(BOOT_TIME);
        }
        node = new ScontrolNodes();
        inFreeText = false;
      }
      int indent = Math.max(0, lines.get(i).indexOf(line));
      Matcher field = FIELD.matcher(line);
      while (node != null && !inFreeText && !line.startsWith("#") && field.find()) {
        inFreeText = FREE_TEXT.contains(field.group(1));
        Place place = file.place(i + 1L, indent + field.start() + 1).labelled(field.group(1));
        node.fields.putIfAbsent(field.group(1), new Field(place, field.group(2)));
      }
    }
    ScontrolNodes last = requireNonNull(node);
    if (listsBootTimes && !last.fields.containsKey(BOOT_TIME)) {
      throw last.needed(NAME).place.fault("the file ends within this node. Run: " + COMMAND);
    }
    last.hand(nodes);
  }

  private void hand(Consumer<SlurmNode> nodes) {
    Field name = needed(NAME);
    // Slurm keeps specialized cores and memory for itself.
    long cpus = get("CPUEfctv").orElseGet(() -> needed("CPUTot")).as(Tres::count);
    long memory =
        needed("RealMemory").as(Tres::mebibytes)
            - get("MemSpecLimit").map(field -> field.as(Tres::mebibytes)).orElse(0L);
    Tres gres = needed("Gres").as(Tres::parseGres);
    for (String host : name.as(HostList::expand)) {
      nodes.accept(
          new SlurmNode(
              name.place,
              host,
              cpus,
              memory,
              gres,
              SlurmNode.names(text("Partitions")),
              SlurmNode.names(text("AvailableFeatures")),
              SlurmNode.meansDown(text("State"))));
    }
  }

  private Optional<Field> get(String key) {
    return Optional.ofNullable(fields.get(key));
  }

  private String text(String key) {
    return get(key).map(Field::text).orElse("");
  }

  private Field needed(String key) {
    return get(key)
        .orElseThrow(
            () ->
                needed(NAME).place.fault("this node has no %s=. Run: %s".formatted(key, COMMAND)));
  }
}
