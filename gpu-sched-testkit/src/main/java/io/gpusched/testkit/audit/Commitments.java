package io.gpusched.testkit.audit;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Optional;

/** Whether work that cannot be preempted leaves room for the guarantees of the other queues. */
final class Commitments {
  private final Books books;
  private final Scene before;
  private final Holding newcomer;

  Commitments(Scene before, Holding newcomer) {
    this.before = before;
    this.newcomer = newcomer;
    books = before.books();
  }

  Optional<String> fault() {
    List<String> own = books.queuesOf(newcomer.workload());
    for (String name : newcomer.fullCharge().names()) {
      if (books.queues().asMap().entrySet().stream()
          .anyMatch(
              queue ->
                  !own.contains(queue.getKey()) && queue.getValue().guaranteed().get(name) > 0)) {
        long after = held(before.with(newcomer), QueueTree.ROOT, name);
        if (after > held(before, QueueTree.ROOT, name) && after > capacity(name)) {
          return Optional.of("it holds for good " + name + " that other queues are guaranteed");
        }
      }
    }
    return Optional.empty();
  }

  /** Returns what a leaf's work holds for good, or what the children of a queue do or may. */
  private long held(Scene scene, String path, String name) {
    List<QueueSpec> children = books.queue(path).children();
    if (children.isEmpty()) {
      return scene.total(work -> work.isIn(path) && !work.workload().isPreemptible(), name);
    }
    String prefix = path.equals(QueueTree.ROOT) ? "" : path + ".";
    return children.stream()
        .mapToLong(
            child ->
                Math.max(child.guaranteed().get(name), held(scene, prefix + child.name(), name)))
        .sum();
  }

  private long capacity(String name) {
    long total = 0;
    for (Node node : books.nodes().values()) {
      total += node.capacity().get(name);
      for (Gpu gpu : node.gpus()) {
        total += name.equals(Resources.GPU_MEMORY) ? gpu.memoryBytes().orElse(0) : 0;
        total +=
            name.equals(Resources.gpuModel(gpu.model().orElse(""))) ? gpu.cardShareMillis() : 0;
      }
    }
    return total;
  }
}
