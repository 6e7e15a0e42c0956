package io.gpusched.selfcheck;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.core.gate.GpuGates;
import io.gpusched.device.Device;
import io.gpusched.device.DeviceException;
import io.gpusched.device.DeviceSnapshot;
import io.gpusched.device.DeviceSource;
import io.gpusched.gate.GpuGate;
import io.gpusched.nvml.Nvml;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Checks the library against this host's GPUs, and changes none of their settings. */
public final class SelfCheck {
  private SelfCheck() {}

  /** Takes an empty directory for gates and the bundle's, and exits with 1 if any check fails. */
  public static void main(String[] args) throws InterruptedException {
    Report report = new Report();
    try (DeviceSource source = Nvml.open()) {
      check(source, Path.of(args[0]), Path.of(args[1]), report);
    } catch (DeviceException | IOException | IllegalStateException e) {
      report.check("the check runs to its end", false, String.valueOf(e.getMessage()));
    }
    System.exit(report.finish() ? 0 : 1);
  }

  private static void check(DeviceSource source, Path gates, Path bundle, Report report)
      throws IOException, InterruptedException {
    DeviceSnapshot host = source.snapshot();
    host.warnings().forEach(report::note);
    SmiComparison smi = new SmiComparison(source, report);
    smi.compareDevices();

    Optional<Device> usable =
        host.devices().stream()
            .filter(d -> d.gpu().isHealthy() && d.gpu().computeMode() != ComputeMode.PROHIBITED)
            .findFirst();
    report.check(
        "a GPU can run kernels", usable.isPresent(), usable.map(Device::id).orElse("none"));
    if (usable.isEmpty()) {
      return;
    }
    compareNumbering(usable.get(), report);

    Gpu gpu = usable.get().gpu();
    try (GpuGate gate = GpuGates.shared(gates, gpu)) {
      GateTrial trial = new GateTrial(report, gates, gate, gpu.id());
      usable
          .get()
          .cudaOrdinal()
          .ifPresent(
              ordinal ->
                  report.same(
                      "CUDA ordinal", ordinal, Kernel.uuids().indexOf(Kernel.uuidOf(gpu.id()))));
      smi.compareUse(gpu.id());
      if (gpu.computeMode() == ComputeMode.EXCLUSIVE_PROCESS) {
        trial.checkSecondProcessIsRefused();
        report.skip("order and latency", "they need two processes on one GPU");
      } else {
        trial.checkOrder(source);
        trial.measureLatency();
        // At a gate of their own, since this process's client would count as higher work.
        new InterceptTrial(
                report, bundle, gates.resolve("intercept"), gpu.id(), trial.stepsInAMillisecond())
            .check();
      }
    }
    Optional<String> fault = source.snapshot().find(gpu.id()).flatMap(Device::fault);
    report.check("health at the end", fault.isEmpty(), fault.orElse("healthy"));
  }

  /** Asks the source and CUDA what they make of some values of CUDA_VISIBLE_DEVICES. */
  private static void compareNumbering(Device device, Report report) throws IOException {
    if (device.parentId().isPresent()) {
      report.skip("CUDA_VISIBLE_DEVICES", "which MIG instances CUDA shows depends on the driver");
      return;
    }
    String id = device.id();
    List<String> lists =
        List.of(
            "",
            "0",
            " 0",
            "0x",
            "0,",
            "0,-1,1",
            "999,0",
            "0,0",
            id,
            id.substring(0, 12),
            id + "," + id);
    for (String list : lists) {
      Map<String, String> variables =
          Map.of("CUDA_VISIBLE_DEVICES", list, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
      try (Child child = new Child(variables, "ids")) {
        report.same("CUDA_VISIBLE_DEVICES='" + list + "'", child.readLine(), child.readLine());
      }
    }
  }
}
