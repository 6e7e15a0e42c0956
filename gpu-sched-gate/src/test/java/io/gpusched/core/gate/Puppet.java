package io.gpusched.core.gate;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.gate.GateClient;
import io.gpusched.gate.GateException;
import io.gpusched.gate.GpuGate;
import io.gpusched.gate.Permit;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** A client of GPU 0 in another process. It answers each line that it reads with one line. */
final class Puppet {
  private final Path directory;
  private final GpuGates.Builder settings = GpuGates.builder();
  private GateClient client;
  private Permit permit;

  private Puppet(Path directory) {
    this.directory = directory;
  }

  public static void main(String[] args) throws Exception {
    Puppet puppet = new Puppet(Path.of(args[0]));
    BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String order = orders.readLine(); order != null; order = orders.readLine()) {
      try {
        System.out.println(puppet.obey(order.split(" ", -1)));
      } catch (GateException e) {
        System.out.println(e);
      }
    }
  }

  private String obey(String[] words) throws InterruptedException {
    switch (words[0]) {
      case "limit" -> settings.permitLimit(Integer.parseInt(words[1]));
      case "mode" -> settings.computeMode(ComputeMode.parse(words[1]));
      case "open" -> client = describe(words).open();
      case "wait-to-open" -> client = describe(words).open(Duration.ofMinutes(5));
      case "acquire" -> permit = client.acquire();
      case "release" -> permit.close();
      case "leave" -> client.close();
      case "lease" -> {
        return client.tryLeaseMemory(words[1]).isPresent() ? "ok" : "refused";
      }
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
