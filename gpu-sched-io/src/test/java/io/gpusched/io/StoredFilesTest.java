package io.gpusched.io;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.io.csv.NodeFile;
import io.gpusched.io.csv.WorkloadFile;
import io.gpusched.io.yaml.QueueFile;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Limits;
import io.gpusched.resource.Resources;
import io.gpusched.trace.TraceJob;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Workload;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

/**
 * Files of format version 1, with every column and key, still give what release 0.1.0 read from
 * them, and no warning. Users have such files, so never edit these to make a test pass.
 */
class StoredFilesTest {
  private static final Path FORMAT_1 = Path.of("src/test/resources/format-1");

  @Test
  void nodesOfVersion1OpenWhole() {
    Gpu t4 =
        Gpu.builder("0", 0)
            .model("T4")
            .memory("16Gi")
            .slots(4)
            .computeMode(ComputeMode.EXCLUSIVE_PROCESS)
            .build();

    assertThat(NodeFile.read(FORMAT_1.resolve("nodes.csv"), Assertions::fail))
        .containsExactly(
            Node.builder("big")
                .cpu("128")
                .memory("1024Gi")
                .gpus(8, "H100", "80Gi")
                .label("rack", "a")
                .label("zone", "1")
                .build(),
            Node.builder("small").cpu("31.5").memory("256Gi").gpus(2, t4).build());
  }

  @Test
  void workloadsOfVersion1OpenWhole() {
    Constraints constraints =
        Constraints.builder()
            .gpuModels("A100", "H100")
            .group("trainers")
            .maxPerNode(1)
            .nodeLabel("zone", "1")
            .sameLabel("rack")
            .build();
    Workload train =
        Workload.builder("train")
            .replicas(2, Request.builder().cpu("16").memory("128Gi").gpus(4).build())
            .queue("research.vision")
            .priority(10)
            .preemptible(false)
            .timeLimit(Duration.ofDays(2))
            .constraints(constraints)
            .build();
    GpuClaim slice = GpuClaim.builder().share(0.25).memory("6Gi").build();
    Workload notebook =
        Workload.builder("notebook")
            .replica(Request.builder().cpu("0.5").claim(slice).build())
            .queue("batch")
            .build();

    assertThat(
            WorkloadFile.read(
                FORMAT_1.resolve("workloads.csv"), QueueTree.automatic(), Assertions::fail))
        .containsExactly(
            TraceJob.of(train).lasting(Duration.ofMinutes(90)),
            TraceJob.of(notebook)
                .submittedAt(Duration.ofMinutes(5))
                .lasting(Duration.ofMinutes(90)));
  }

  @Test
  void queuesOfVersion1OpenWhole() {
    QueueSpec vision =
        QueueSpec.builder("vision")
            .guaranteed(Resources.of("gpu", "4"))
            .minRuntime(Duration.ofMinutes(10))
            .build();
    QueueSpec speech =
        QueueSpec.builder("speech").fence(true).preemptionDelay(Duration.ofSeconds(30)).build();
    QueueSpec research =
        QueueSpec.builder("research")
            .guaranteed(Resources.of("gpu", "8"))
            .max(Limits.builder().gpu("10").memory("1024Gi").build())
            .weight(2)
            .child(vision)
            .child(speech)
            .build();

    assertThat(QueueFile.read(FORMAT_1.resolve("queues.yaml"), Assertions::fail))
        .isEqualTo(QueueTree.of(research, QueueSpec.of("batch")));
  }
}
