package io.gpusched.selfcheck;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.OwnProcesses;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Sets what the source reports beside what nvidia-smi does. */
final class SmiComparison {
  /** nvidia-smi rounds each figure to a MiB. */
  private static final long ROUNDING_MIB = 2;

  /** The two read at different moments. */
  private static final long DRIFT_MIB = 16;

  private final DeviceSource source;
  private final Report report;

  SmiComparison(DeviceSource source, Report report) {
    this.source = source;
    this.report = report;
  }

  /** Compares what does not change, of every device. */
  void compareDevices() throws IOException, InterruptedException {
    DeviceSnapshot host = source.snapshot();
    List<String> listed = smi("-L");
    for (Device device : host.devices()) {
      report.check(
          "nvidia-smi lists the device",
          listed.stream().anyMatch(line -> line.contains(device.id())),
          device.id());
      report.check("health", device.fault().isEmpty(), device.fault().orElse("healthy"));
      if (device.parentId().isPresent()) {
        report.skip("figures", "nvidia-smi cannot be queried for a MIG instance");
      } else {
        report.same("driver", host.driverVersion().orElse(""), query(device, "driver_version"));
        compareCard(device);
        compareUse(device.id());
      }
    }
  }

  private void compareCard(Device device) throws IOException, InterruptedException {
    Gpu gpu = device.gpu();
    report.same("model", gpu.model().orElse(""), query(device, "name"));
    report.same("PCI address", device.pciBusId().orElse(""), query(device, "pci.bus_id"));
    report.same(
        "compute mode", gpu.computeMode(), ComputeMode.parse(query(device, "compute_mode")));
    report.near(
        "usable MiB",
        gpu.memoryBytes().orElse(0) >> 20,
        mib(query(device, "memory.total")) - mib(query(device, "memory.reserved")),
        ROUNDING_MIB);
    long up =
        smi("nvlink", "-s", "-i", device.id()).stream().filter(l -> l.contains("GB/s")).count();
    report.same("NVLinks up", (long) device.activeLinks().orElse(0), up);
    report.note(
        "link group "
            + gpu.linkGroup().orElse("none")
            + ", NUMA node "
            + (gpu.numaNode().isPresent() ? gpu.numaNode().getAsInt() : "unknown"));
  }

  /** Compares a card's use now, and checks what is made of it as outside use. */
  void compareUse(String gpuId) throws IOException, InterruptedException {
    Device device = source.snapshot().find(gpuId).orElseThrow();
    if (device.parentId().isPresent()) {
      return;
    }
    long used = mib(query(device, "memory.used"));
    report.near("used MiB", device.usedMemoryBytes().orElse(0) >> 20, used, DRIFT_MIB);
    Map<Long, Long> theirs = new TreeMap<>();
    for (String line :
        smi("--query-compute-apps=pid,used_memory", "--format=csv,noheader,nounits", "-i", gpuId)) {
      String[] fields = line.split(", ", -1);
      theirs.put(Long.parseLong(fields[0]), mib(fields[1]));
    }
    Map<Long, Long> ours = new TreeMap<>();
    device
        .processes()
        .orElse(List.of())
        .forEach(process -> ours.put(process.pid(), process.memoryBytes().orElse(0) >> 20));
    report.same("processes and their MiB", ours, theirs);

    Gpu strangers = device.gpu(OwnProcesses.none());
    if (!theirs.isEmpty()) {
      report.check("a process is outside use", strangers.isUsedOutside(), strangers);
    } else if (used <= DRIFT_MIB) {
      report.check("an idle card has no outside use", !strangers.isUsedOutside(), strangers);
    }
    if (List.copyOf(theirs.keySet()).equals(List.of(ProcessHandle.current().pid()))) {
      Gpu own = device.gpu(OwnProcesses.thisProcessTree());
      report.check("an own process is not outside use", !own.isUsedOutside(), own);
    }
  }

  /** Reads a figure, of which "[N/A]" counts as 0, as an unknown one of ours does here. */
  private static long mib(String figure) {
    return figure.matches("[0-9]+") ? Long.parseLong(figure) : 0;
  }

  private static String query(Device device, String field)
      throws IOException, InterruptedException {
    return String.join(
        " ", smi("--query-gpu=" + field, "--format=csv,noheader,nounits", "-i", device.id()));
  }

  private static List<String> smi(String... arguments) throws IOException, InterruptedException {
    ProcessBuilder command = new ProcessBuilder("nvidia-smi");
    command.command().addAll(List.of(arguments));
    Process smi = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    List<String> lines = smi.inputReader(UTF_8).lines().map(String::strip).toList();
    smi.waitFor();
    return lines.stream().filter(line -> !line.isEmpty()).toList();
  }
}
