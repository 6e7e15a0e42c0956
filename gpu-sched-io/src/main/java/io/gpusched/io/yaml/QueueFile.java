package io.gpusched.io.yaml;

import io.gpusched.check.Spelling;
import io.gpusched.io.BadInputException;
import io.gpusched.io.text.Amounts;
import io.gpusched.io.text.DecimalMarks;
import io.gpusched.io.text.Names;
import io.gpusched.io.text.Place;
import io.gpusched.io.text.Value;
import io.gpusched.io.yaml.YamlFile.Entry;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.quota.QuotaSpelling;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Quantities;
import io.gpusched.resource.Resources;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.regex.Pattern;
import org.snakeyaml.engine.v2.nodes.Node;

/** Reads a tree of queues from YAML. */
public final class QueueFile {
  private static final String QUEUES = "queues";
  private static final List<String> KEYS =
      List.of(
          "name",
          "guaranteed",
          "max",
          "maxPerUser",
          "weight",
          "reclaim",
          "provisional",
          "fence",
          "preemptionDelay",
          "minRuntime",
          QUEUES);
  private static final List<String> COMMON_RESOURCES =
      List.of(Resources.GPU, Resources.CPU, Resources.MEMORY, Resources.GPU_MEMORY);

  /** A vendor's resource, which has a slash in its name, may count memory in units of its own. */
  private static final Pattern IN_BYTES =
      Pattern.compile("(?i)[^/]*(mem(ory)?|storage)|hugepages-.*");

  private static final long LEAST_LIKELY_BYTES = 1 << 30;

  private final DecimalMarks marks = new DecimalMarks(true);
  private final Map<String, Place> placeByPath = new HashMap<>();
  private final YamlFile yaml;
  private final Consumer<String> warnings;

  private QueueFile(Path path, Consumer<String> warnings) {
    this.yaml = new YamlFile(path, marks, warnings);
    this.warnings = warnings;
  }

  /**
   * Returns the tree.
   *
   * @throws BadInputException naming the file, line, column and cause
   */
  public static QueueTree read(Path path, Consumer<String> warnings) {
    return new QueueFile(path, warnings).tree();
  }

  private QueueTree tree() {
    Node root = yaml.root();
    Map<String, Entry> top =
        yaml.entries(root, "'queues:' and a list of queues", QueueFile::usualKey);
    Entry listed = top.remove(QUEUES);
    List<QueueSpec> queues = listed == null ? List.of() : queues(listed.node(), "", 1);
    if (queues.isEmpty()) {
      throw yaml.place(root).fault("there are no queues. List them below 'queues:'");
    }
    top.forEach(
        (key, entry) -> {
          if (KEYS.contains(key)) {
            throw entry.key().fault("belongs in a queue. Check its indentation");
          }
          if (!key.startsWith("x-")) {
            warnings.accept(entry.key().remark("is an unknown key, and is ignored"));
          }
        });
    marks.requireUnambiguous();
    try {
      return QueueTree.of(queues);
    } catch (IllegalArgumentException e) {
      String rule = String.valueOf(e.getMessage());
      throw placeByPath.entrySet().stream()
          .filter(queue -> rule.contains("queue " + queue.getKey() + ": "))
          .map(Map.Entry::getValue)
          .findAny()
          .orElse(yaml.place(root))
          .fault(rule);
    }
  }

  private List<QueueSpec> queues(Node node, String prefix, int depth) {
    List<QueueSpec> queues = new ArrayList<>();
    if (!YamlFile.isEmpty(node)) {
      for (Node item : yaml.list(node, "a list of queues, each starting with '- name:'")) {
        if (depth >= QueueTree.MAX_DEPTH) {
          throw yaml.place(item)
              .fault(
                  "deeper than the limit of " + QueueTree.MAX_DEPTH + " levels, counting the root");
        }
        queues.add(queue(item, prefix, depth));
      }
    }
    return queues;
  }

  private QueueSpec queue(Node node, String prefix, int depth) {
    Map<String, Entry> entries =
        yaml.entries(node, "a queue such as {name: research}", QueueFile::usualKey);
    entries.forEach(
        (key, entry) -> {
          if (!KEYS.contains(key)) {
            String nearest = Names.quote(Spelling.nearest(key, KEYS));
            throw entry.key().fault("is an unknown key. The nearest known one is " + nearest);
          }
        });
    Entry named = entries.remove("name");
    if (named == null) {
      throw yaml.place(node).fault("the queue has no name");
    }
    Value name = yaml.scalar(named.node(), "name");
    QueueSpec.Builder queue = name.as(QueueSpec::builder);
    String path = prefix + name.text();
    placeByPath.put(name.place().check(() -> QueueTree.normalize(path)), name.place());
    int depthBelow = path.equals(QueueTree.ROOT) ? depth : depth + 1;
    entries.forEach(
        (key, entry) -> {
          if (key.equals(QUEUES)) {
            queue.children(queues(entry.node(), path + ".", depthBelow));
          } else if (!YamlFile.isEmpty(entry.node())) {
            yaml.place(entry.node()).check(() -> set(queue, key, entry.node()));
          }
        });
    return name.place().check(queue::build);
  }

  private QueueSpec.Builder set(QueueSpec.Builder queue, String key, Node node) {
    return switch (key) {
      case "guaranteed" -> {
        Resources.Builder guaranteed = Resources.builder();
        amounts(node, guaranteed::amount);
        yield queue.guaranteed(guaranteed.build());
      }
      case "max" -> queue.max(limits(node));
      case "maxPerUser" -> queue.maxPerUser(limits(node));
      case "reclaim" -> queue.reclaim(reclaim(yaml.scalar(node, key)));
      case "provisional" -> queue.provisional(yaml.scalar(node, key).isTrue());
      case "weight" -> queue.weight(yaml.scalar(node, key).asAmount(Amounts::number).doubleValue());
      case "fence" -> queue.fence(yaml.scalar(node, key).isTrue());
      case "preemptionDelay" -> queue.preemptionDelay(yaml.scalar(node, key).duration());
      case "minRuntime" -> queue.minRuntime(yaml.scalar(node, key).duration());
      default -> throw new AssertionError(key);
    };
  }

  private Limits limits(Node node) {
    Limits.Builder max = Limits.builder();
    amounts(node, max::amount);
    return max.build();
  }

  private static QueueSpec.Reclaim reclaim(Value value) {
    return switch (Spelling.key(value.text())) {
      case "guarantees", "guarantee", "guaranteed" -> QueueSpec.Reclaim.GUARANTEES;
      case "fairshare" -> QueueSpec.Reclaim.FAIR_SHARE;
      default -> throw value.fault("is neither 'guarantees' nor 'fair-share'");
    };
  }

  private void amounts(Node node, ObjLongConsumer<String> amounts) {
    Set<String> named = new HashSet<>();
    yaml.entries(node, "amounts such as {gpu: 8, cpu: 64}", QueueFile::usualResource)
        .forEach(
            (typed, entry) -> {
              String resource = entry.key().place().check(() -> QuotaSpelling.usual(typed));
              if (YamlFile.isEmpty(entry.node())) {
                throw entry.key().fault("has no amount. Write amounts as {gpu: 0.5}");
              }
              if (!named.add(resource)) {
                throw entry.key().fault("names " + Names.quote(resource) + " a second time");
              }
              checkResource(resource, entry.key());
              Value amount = yaml.scalar(entry.node(), resource);
              amounts.accept(resource, read(resource, amount));
            });
  }

  private long read(String resource, Value amount) {
    if (resource.equals(Resources.CPU)
        || resource.equals(Resources.GPU)
        || resource.startsWith(Resources.GPU_MODEL_PREFIX)) {
      return amount.millis();
    }
    return IN_BYTES.matcher(resource).matches()
        ? amount.bytes(LEAST_LIKELY_BYTES, warnings)
        : amount.asAmount(Quantities::parse);
  }

  /** A quota on a name that nothing asks for would bind nobody, and nobody would notice. */
  private void checkResource(String resource, Value key) {
    if (!COMMON_RESOURCES.contains(resource)
        && !resource.contains("/")
        && !resource.contains("-")) {
      String nearest = Names.quote(Spelling.nearest(resource, COMMON_RESOURCES));
      warnings.accept(key.remark("is an unusual resource. The nearest usual one is " + nearest));
    }
  }

  private static String usualKey(String typed) {
    return KEYS.stream()
        .filter(key -> Spelling.key(key).equals(Spelling.key(typed)))
        .findAny()
        .orElse(typed);
  }

  private static String usualResource(String typed) {
    String key = Spelling.key(typed);
    return COMMON_RESOURCES.stream()
        .filter(name -> key.equals(Spelling.key(name)) || key.equals(name + "s"))
        .findAny()
        .orElse(typed);
  }
}
