package io.gpusched.trace;

import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.gpusched.cluster.Node;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.Request;
import io.gpusched.workload.Workload;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ClusterTraceTest {
  @Test
  void aBadTraceIsRefusedWithItsCause() {
    Node node = Node.builder("n").gpus(1).build();
    TraceJob job = TraceJob.of(Workload.of("w", Request.gpus(1)));
    QueueTree queues = QueueTree.of(QueueSpec.of("research"));

    assertRefused(() -> ClusterTrace.of(List.of(node, node), List.of()), "node n is listed twice");
    assertRefused(
        () -> ClusterTrace.of(List.of(), List.of(job, job)), "workload w is listed twice");
    assertRefused(
        () -> ClusterTrace.of(List.of(), queues, List.of(job)), "queue default is not a leaf");
    assertRefused(() -> job.lasting(Duration.ofSeconds(-1)), "duration must be from zero");
  }

  private static void assertRefused(Runnable call, String cause) {
    assertThatIllegalArgumentException().isThrownBy(call::run).withMessageContaining(cause);
  }
}
