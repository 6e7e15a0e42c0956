package io.gpusched.benchmarks.kubernetes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** A scheduler, run as a process of its own. */
enum Contender {
  /** The default profile, with its client's rate limit out of the way. It listens nowhere. */
  KUBE_SCHEDULER("kube-scheduler", "kube-scheduler") {
    @Override
    List<String> command(ThrowawayCluster cluster) throws IOException {
      String config =
          """
          apiVersion: kubescheduler.config.k8s.io/v1
          kind: KubeSchedulerConfiguration
          clientConnection: {kubeconfig: "%s", qps: 5000, burst: 5000}
          """;
      Path file =
          Files.writeString(
              cluster.folder.resolve("scheduler.yaml"),
              config.formatted(cluster.schedulerKubeconfig()));
      return List.of(
          ThrowawayCluster.servers().resolve("kube-scheduler").toString(),
          "--config=" + file,
          "--secure-port=0");
    }
  },

  /** The command with its defaults, as the launcher starts it, with a heap of 2 GiB. */
  GPU_SCHED("gpu-sched", ThrowawayCluster.SCHEDULER_NAME) {
    @Override
    List<String> command(ThrowawayCluster cluster) {
      return List.of(
          ThrowawayCluster.launcher().toString(),
          "kubernetes",
          "--kubeconfig=" + cluster.schedulerKubeconfig(),
          "--scheduler-name=" + ThrowawayCluster.SCHEDULER_NAME,
          "--listen=127.0.0.1:0");
    }
  };

  final String title;
  final String leaseName;

  Contender(String title, String leaseName) {
    this.title = title;
    this.leaseName = leaseName;
  }

  /** Starts it, with its output in the cluster's folder. */
  Process start(ThrowawayCluster cluster) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command(cluster))
            .redirectErrorStream(true)
            .redirectOutput(cluster.log().toFile());
    builder.environment().keySet().retainAll(Set.of("PATH", "JAVA_HOME"));
    builder.environment().put("JAVA_OPTS", "-Xmx2g");
    return builder.start();
  }

  abstract List<String> command(ThrowawayCluster cluster) throws IOException;
}
