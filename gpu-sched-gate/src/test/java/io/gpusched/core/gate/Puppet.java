package io.gpusched.core.gate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.core.gate.process.Daemons;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.MemoryLease;
import io.gpusched.gate.Permit;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** A client of GPU 0 in another process. It answers each line that it reads with one line. */
final class Puppet {
  private final Path directory;
  private final GpuGates.Builder settings = GpuGates.builder();
  private GateClient client;
  private Permit permit;
  private MemoryLease lease;
  private FutureTask<String> sleeper;

  private Puppet(Path directory) {
    this.directory = directory;
  }

  public static void main(String[] args) throws Exception {
    Puppet puppet = new Puppet(Path.of(args[0]));
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String order = orders.readLine(); order != null; order = orders.readLine()) {
      try {
        System.out.println(puppet.obey(order.split(" ", -1)));
      } catch (GateException | InternalError e) {
        System.out.println(e);
      }
    }
  }

  private String obey(String[] words) throws Exception {
    switch (words[0]) {
      case "limit" -> settings.permitLimit(Integer.parseInt(words[1]));
      case "mode" -> settings.computeMode(ComputeMode.parse(words[1]));
      case "open" -> client = describe(words).open();
      case "wait-to-open" -> client = describe(words).open(Duration.ofMinutes(5));
      case "wait-for-any" -> client = GpuGates.anyOf(List.of(describe(words))).open().get(0);
      case "wait-to-lease" -> lease = client.tryLeaseMemory(1, Duration.ofMinutes(5)).orElseThrow();
      case "fall-asleep-in" -> {
        return fallAsleepIn(Arrays.copyOfRange(words, 1, words.length));
      }
      case "wake-up" -> {
        return sleeper.get();
      }
      case "acquire" -> permit = client.acquire();
      case "release" -> permit.close();
      case "leave" -> client.close();
      case "lease" -> {
        lease = client.tryLeaseMemory(words[1]).orElse(null);
        return lease != null ? "ok" : "refused";
      }
      case "give-back" -> lease.close();
      case "try" -> {
        Optional<Permit> tried = client.tryAcquire();
        tried.ifPresent(Permit::close);
        return tried.isPresent() ? "granted" : "refused";
      }
      case "one-short-call" -> {
        return oneShortCall();
      }
      default -> throw new IllegalArgumentException(words[0]);
    }
    return "ok";
  }

  /** Obeys on another thread, and returns once the gate has left its threads alone for a while. */
  private String fallAsleepIn(String[] order) throws InterruptedException {
    sleeper = new FutureTask<>(() -> obey(order));
    Daemons.start("gpu-sched-gate-caller", sleeper);
    long before;
    do {
      before = timesAsleep();
      Thread.sleep(300);
    } while (before == 0 || timesAsleep() != before);
    return sleeper.isDone() ? "done" : "asleep";
  }

  private static long timesAsleep() {
    return Stream.of(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false))
        .filter(thread -> thread.getThreadName().startsWith("gpu-sched-gate-"))
        .mapToLong(ThreadInfo::getWaitedCount)
        .sum();
  }

  private GateClient.Builder describe(String[] words) {
    return settings.shared(directory, "0").client(words[1]).priority(Integer.parseInt(words[2]));
  }

  private String oneShortCall() throws InterruptedException {
    try (GpuGate gate = GpuGates.shared(directory, "0");
        GateClient low = gate.client("low").computeShare(0.1).memoryLimit("150Mi").open();
        Permit call = low.acquire()) {
      return "answer " + 6 * 7;
    }
  }
}
