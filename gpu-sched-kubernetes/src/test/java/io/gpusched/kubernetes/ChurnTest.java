package io.gpusched.kubernetes;

import static io.gpusched.kubernetes.rig.Specs.gang;
import static io.gpusched.kubernetes.rig.Specs.label;
import static io.gpusched.kubernetes.rig.Specs.node;
import static io.gpusched.kubernetes.rig.Specs.pod;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.gpusched.kubernetes.rig.Cluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Pods and gangs of mixed sizes and priorities that come, run and go, on a real API server. */
final class ChurnTest {
  private static final int JOBS = 40;

  @RegisterExtension final Cluster cluster = new Cluster();
  private final Random random = new Random(Long.getLong("gpusched.kubernetes.seed", 1));

  private final Set<String> removed = new HashSet<>();

  @Test
  void nothingIsBookedTwiceAndEveryPodGetsItsTurn() throws Exception {
    cluster.add(node("n1", 4), node("n2", 4), node("n3", 2));
    KubernetesScheduler scheduler =
        cluster.start(builder -> Scrapes.listening(builder).gangTimeout(Duration.ofSeconds(2)));
    Cluster.await("a leader").until(scheduler::isLeader);
    List<String> created = new ArrayList<>();

    for (int job = 0; job < JOBS; job++) {
      int size = random.nextInt(3) == 0 ? 2 + random.nextInt(2) : 1;
      int gpus = 1 + random.nextInt(size == 1 ? 4 : 2);
      String priority = random.nextInt(3) == 0 ? Cluster.URGENT : "{}";
      for (int member = 0; member < size; member++) {
        created.add("j" + job + "-" + member);
        cluster.add(
            pod(
                "j" + job + "-" + member,
                gpus,
                priority,
                size == 1 ? "{}" : gang("j" + job, size)));
      }
      // Any change to a node calls off the bindings that wait for it.
      cluster.changeNode("n" + (1 + random.nextInt(3)), label("round", "r" + job));
      playKubelet(false);
    }
    Cluster.await("every pod's turn").pollInSameThread().until(() -> playKubelet(true));

    assertThat(removed).containsExactlyInAnyOrderElementsOf(created);
    Scrapes.await(
        scheduler,
        "gpusched_faults_total 0.0",
        "gpusched_gpus_allocated 0.0",
        "gpusched_workloads_waiting 0.0",
        "gpusched_reservations 0.0");
  }

  /** Ends some or all of the jobs that are wholly bound or evicted, and tells if none is left. */
  private boolean playKubelet(boolean endAll) {
    Map<String, List<Pod>> jobs =
        cluster.pods().stream()
            .filter(pod -> !removed.contains(name(pod)))
            .collect(Collectors.groupingBy(pod -> name(pod).replaceAll("-.*", "")));
    for (List<Pod> job : jobs.values()) {
      int size =
          Integer.parseInt(
              job.get(0).getMetadata().getLabels().getOrDefault("gpu-sched.io/gang-size", "1"));
      boolean hadItsTurn =
          job.stream().allMatch(pod -> pod.getSpec().getNodeName() != null)
              || job.stream().anyMatch(pod -> pod.getMetadata().getDeletionTimestamp() != null);
      if (job.size() == size && hadItsTurn && (endAll || random.nextInt(8) == 0)) {
        job.stream()
            .map(ChurnTest::name)
            .forEach(
                name -> {
                  removed.add(name);
                  cluster.remove(name);
                });
      }
    }
    return jobs.isEmpty();
  }

  private static String name(Pod pod) {
    return pod.getMetadata().getName();
  }
}
