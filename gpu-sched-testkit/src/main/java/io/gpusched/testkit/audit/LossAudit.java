package io.gpusched.testkit.audit;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.AllocationId;
import io.gpusched.workload.Assignment;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Checks that the host hears of the work that loses a node or device, and of no other. */
final class LossAudit {
  private final Books books;
  private final Set<AllocationId> unreported = new LinkedHashSet<>();
  private final Set<AllocationId> exposed = new HashSet<>();

  LossAudit(Books books) {
    this.books = books;
  }

  /** Applies a change to a node in the books, and notes whom it hits. */
  void change(String node, Runnable change) {
    List<AllocationId> sound = books.onNode(node).stream().filter(id -> !isHit(id)).toList();
    change.run();
    sound.stream().filter(this::isHit).forEach(unreported::add);
    books.onNode(node).stream().filter(this::isHit).forEach(exposed::add);
  }

  void restored(AllocationId id) {
    if (isHit(id)) {
      exposed.add(id);
    }
  }

  void check(List<Decision> round) {
    for (Decision decision : round) {
      if (decision instanceof Decision.Lost lost) {
        AllocationId id = lost.allocation().id();
        Rules.require(exposed.contains(id), "only work that lost something is reported", id);
        unreported.remove(id);
      }
    }
    unreported.removeIf(id -> !books.allocations().containsKey(id) || !isHit(id));
    Rules.require(unreported.isEmpty(), "a lost node or device must be reported", unreported);
    exposed.clear();
  }

  private boolean isHit(AllocationId id) {
    for (Assignment assignment : books.holding(id).assignments()) {
      Node node = books.nodes().get(assignment.node());
      if (node == null
          || assignment.gpuIds().stream()
              .anyMatch(gpu -> node.gpu(gpu).filter(Gpu::isHealthy).isEmpty())) {
        return true;
      }
    }
    return false;
  }
}
