package io.gpusched.benchmarks.kubernetes;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A scheduler, run as a process of its own. */
enum Contender {
  /** The default profile, with its client's rate limit out of the way. It listens nowhere. */
  KUBE_SCHEDULER("kube-scheduler", "default-scheduler") {
    @Override
    List<String> command(ThrowawayCluster cluster) throws IOException {
      String config =
          """
          apiVersion: kubescheduler.config.k8s.io/v1
          kind: KubeSchedulerConfiguration
          clientConnection: {kubeconfig: "%s", qps: 5000, burst: 5000}
          leaderElection: {leaderElect: false}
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

  /** The command with its defaults, from a cold JVM that has the launcher's options. */
  GPU_SCHED("gpu-sched", "gpu-sched") {
    @Override
    List<String> command(ThrowawayCluster cluster) {
      return List.of(
          Path.of(System.getProperty("java.home"), "bin", "java").toString(),
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-cp",
          System.getProperty("java.class.path"),
          "io.gpusched.cli.Main",
          "kubernetes",
          "--kubeconfig=" + cluster.schedulerKubeconfig(),
          "--listen=127.0.0.1:0");
    }
  };

  final String title;
  final String schedulerName;

  Contender(String title, String schedulerName) {
    this.title = title;
    this.schedulerName = schedulerName;
  }

  abstract List<String> command(ThrowawayCluster cluster) throws IOException;
}
