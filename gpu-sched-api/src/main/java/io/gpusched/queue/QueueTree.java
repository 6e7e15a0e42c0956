package io.gpusched.queue;

import io.gpusched.check.Checks;
import io.gpusched.check.Spelling;
import io.gpusched.cluster.Gpu;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The queues that share a cluster. A tree never contradicts itself, though it may promise more than
 * a cluster has. Immutable.
 *
 * <p>A queue is known by its path, the names from the top joined by dots: {@code research.vision}.
 */
public final class QueueTree {
  /** The most levels that a tree may have, counting the root. */
  public static final int MAX_DEPTH = 32;

  /** The most queues that a tree may have. */
  public static final int MAX_QUEUES = 100_000;

  /** The name and path of the queue that holds all others. */
  public static final String ROOT = "root";

  private static final QueueTree AUTOMATIC = new QueueTree(QueueSpec.of(ROOT));

  private final QueueSpec root;
  private final Map<String, QueueSpec> byPath = new LinkedHashMap<>();

  private QueueTree(QueueSpec root) {
    this.root = root;
    addChecked(root, ROOT, Limits.unlimited());
  }

  /**
   * Returns the tree that has no queues of its own, and makes a plain leaf of any path it is given.
   */
  public static QueueTree automatic() {
    return AUTOMATIC;
  }

  /** Returns the tree with these queues at the top. See {@link #of(List)}. */
  public static QueueTree of(QueueSpec... queues) {
    return of(List.of(queues));
  }

  /**
   * Returns the tree with these queues at the top. A lone queue named {@code root} is the root
   * itself. A root with no children is {@linkplain #isAutomatic() automatic}.
   *
   * @throws IllegalArgumentException naming the queue and the rule, if siblings share a name, a
   *     guarantee or a maximum passes a maximum above it, children are guaranteed more than their
   *     parent, amounts by GPU model contradict the total, or the tree is too deep or too large
   */
  public static QueueTree of(List<QueueSpec> queues) {
    boolean rooted = queues.size() == 1 && queues.get(0).name().equals(ROOT);
    return new QueueTree(rooted ? queues.get(0) : QueueSpec.builder(ROOT).children(queues).build());
  }

  /**
   * Returns a path without a leading {@code root.}.
   *
   * @throws IllegalArgumentException if one of its names is empty
   */
  public static String normalize(String path) {
    Checks.name("queue", path);
    if (path.startsWith(".") || path.endsWith(".") || path.contains("..")) {
      throw Checks.invalid("queue", "names joined by single dots", Checks.quote(path));
    }
    String relative = path;
    while (relative.startsWith(ROOT + ".")) {
      relative = relative.substring(ROOT.length() + 1);
    }
    return relative;
  }

  /** Returns the queue that holds all others. */
  public QueueSpec root() {
    return root;
  }

  /** Returns whether a path is that of a queue, or of one below it. Both must be normalized. */
  public static boolean contains(String queue, String path) {
    return queue.equals(ROOT) || path.equals(queue) || path.startsWith(queue + ".");
  }

  /** Returns whether leaves are made as workloads name them. */
  public boolean isAutomatic() {
    return root.children().isEmpty();
  }

  /** Returns every queue by path, the root first and parents before their children. */
  public Map<String, QueueSpec> asMap() {
    return Collections.unmodifiableMap(byPath);
  }

  /**
   * Returns whether a workload may be submitted to this path: it is a leaf, or will be made one.
   */
  public boolean accepts(String path) {
    String relative = normalize(path);
    QueueSpec queue = byPath.get(relative);
    return isAutomatic() ? !relative.equals(ROOT) : queue != null && queue.children().isEmpty();
  }

  /**
   * Returns a sentence for each amount that these devices leave without effect: one for a GPU model
   * that none has, with the nearest that one has, for a model without {@code gpu/}, or for GPU
   * memory where a size is unknown.
   */
  public List<String> warningsFor(Collection<Gpu> devices) {
    Set<String> models = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    devices.stream().flatMap(gpu -> gpu.model().stream()).sorted().forEach(models::add);
    boolean allSized = devices.stream().allMatch(gpu -> gpu.memoryBytes().isPresent());
    Map<String, String> byName = new LinkedHashMap<>();
    byPath.forEach(
        (path, queue) -> {
          for (String name : queue.resourceNames()) {
            String model =
                name.substring(QuotaNames.isModel(name) ? Resources.GPU_MODEL_PREFIX.length() : 0);
            String lastPart = name.substring(name.lastIndexOf('/') + 1);
            if (QuotaNames.isModel(name) && !models.contains(model)) {
              byName.computeIfAbsent(
                  name,
                  first ->
                      "queue "
                          + path
                          + ": no node has the GPU model "
                          + Checks.quote(model)
                          + (models.isEmpty()
                              ? ""
                              : ". The nearest is "
                                  + Checks.quote(Spelling.nearest(model, models))));
            } else if (!QuotaNames.isModel(name) && models.contains(lastPart)) {
              byName.putIfAbsent(
                  name,
                  "queue %s: %s does not count GPUs of that model, as gpu/%s would"
                      .formatted(path, Checks.quote(name), lastPart));
            } else if (name.equals(Resources.GPU_MEMORY) && !allSized) {
              byName.putIfAbsent(
                  name, "queue " + path + ": GPUs of unknown size count for no " + name);
            }
          }
        });
    return List.copyOf(byName.values());
  }

  /** Records a queue and those below it, and returns what they are guaranteed together. */
  private Resources addChecked(QueueSpec queue, String path, Limits above) {
    if (byPath.put(path, queue) != null) {
      throw broken(
          path,
          path.equals(ROOT) ? "only the root may have this name" : "two siblings have this name");
    }
    Checks.range("the number of queues", byPath.size() - 1, 0, MAX_QUEUES);
    Checks.name("queue path", path);
    Limits.Builder inherited = above.toBuilder();
    queue
        .max()
        .asMap()
        .forEach(
            (name, bound) -> {
              if (bound > above.get(name).orElse(bound)) {
                throw broken(path, "its max " + queue.max() + " passes the max above it, " + above);
              }
              inherited.amount(name, bound);
            });
    Limits max = inherited.build();
    checkModels(path, "max", queue.max(), max);
    checkModels(path, "maxPerUser", queue.maxPerUser(), queue.maxPerUser());
    if (queue.reclaim() == QueueSpec.Reclaim.FAIR_SHARE
        && queue.children().isEmpty()
        && !path.equals(ROOT)) {
      throw broken(
          path, "it has no children to reclaim their fair share. Set reclaim on its parent");
    }
    long own = Checks.about("queue " + path, () -> QuotaNames.gpuMillis(queue.guaranteed()));
    long total = queue.guaranteed().gpuMillis();
    if (total > 0 && own > total) {
      throw broken(
          path, "its guarantees by model add up to more than gpu in " + queue.guaranteed());
    }
    if (!max.allows(withTotal(path, queue.guaranteed()))) {
      throw broken(path, "its guarantee " + queue.guaranteed() + " passes the max " + max);
    }
    Resources below = Resources.none();
    for (QueueSpec child : queue.children()) {
      String childPath = path.equals(ROOT) ? child.name() : path + "." + child.name();
      Resources promised = addChecked(child, childPath, max);
      Resources before = below;
      below = Checks.about("the guarantees below queue " + path, () -> before.plus(promised));
    }
    for (String name : queue.guaranteed().names()) {
      if (below.get(name) > queue.guaranteed().get(name)) {
        throw broken(
            path,
            "its children are guaranteed " + below + ", more than its own " + queue.guaranteed());
      }
    }
    if (!max.allows(below)) {
      throw broken(path, "its children are guaranteed " + below + ", more than the max " + max);
    }
    return withTotal(path, below.max(queue.guaranteed()));
  }

  /** Returns amounts in which {@code gpu} counts the GPUs that are named by model too. */
  private static Resources withTotal(String path, Resources amounts) {
    long gpus = Checks.about("queue " + path, () -> QuotaNames.gpuMillis(amounts));
    return amounts.toBuilder().amount(Resources.GPU, gpus).build();
  }

  private static void checkModels(String path, String field, Limits own, Limits binding) {
    long total = binding.get(Resources.GPU).orElse(Long.MAX_VALUE);
    own.asMap()
        .forEach(
            (name, bound) -> {
              if (QuotaNames.isModel(name) && bound > total) {
                throw broken(
                    path,
                    "its %s of %s for %s passes the total of %s for gpu"
                        .formatted(
                            field,
                            Resources.format(name, bound),
                            name,
                            Resources.format(Resources.GPU, total)));
              }
            });
  }

  private static IllegalArgumentException broken(String path, String rule) {
    return new IllegalArgumentException("queue " + path + ": " + rule);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return this == other || (other instanceof QueueTree that && root.equals(that.root));
  }

  @Override
  public int hashCode() {
    return root.hashCode();
  }

  @Override
  public String toString() {
    return root.toString();
  }
}
