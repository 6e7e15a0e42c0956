package io.gpusched.kubernetes.rig;

import static org.assertj.core.api.Assertions.assertThat;

import io.gpusched.kubernetes.KubernetesScheduler;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;

/** A replica in a process of its own, which a test can freeze or kill. */
public final class SchedulerProcess {
  private final Process process;

  SchedulerProcess(Path kubeconfig, Duration lease) throws IOException {
    process =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.logFile=System.err",
                "-cp",
                System.getProperty("java.class.path"),
                SchedulerProcess.class.getName(),
                kubeconfig.toString(),
                lease.toString())
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(
                ProcessBuilder.Redirect.appendTo(new File("target/scheduler-process.log")))
            .start();
  }

  /** Schedules until the test's process closes our input, as it does by ending. */
  public static void main(String[] args) throws IOException {
    try (KubernetesScheduler scheduler =
        Cluster.builder(Path.of(args[0])).leaseDuration(Duration.parse(args[1])).start()) {
      System.in.transferTo(System.out);
    }
  }

  /** Ends it as kill -9 does. */
  public void kill() {
    process.destroyForcibly().onExit().join();
  }

  /** Sends it a signal, such as STOP. */
  public void signal(String name) throws IOException, InterruptedException {
    assertThat(
            new ProcessBuilder("bash", "-c", "kill -" + name + " " + process.pid())
                .start()
                .waitFor())
        .isZero();
  }
}
