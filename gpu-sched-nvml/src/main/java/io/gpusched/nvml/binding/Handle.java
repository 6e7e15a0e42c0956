package io.gpusched.nvml.binding;

import static io.gpusched.nvml.binding.NativeLibrary.call;
import static io.gpusched.nvml.binding.Outputs.number;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.device.GpuProcess;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import org.bytedeco.cuda.global.nvml;
import org.bytedeco.cuda.nvml.nvmlDevice_st;
import org.bytedeco.cuda.nvml.nvmlMemory_t;
import org.bytedeco.cuda.nvml.nvmlMemory_v2_t;
import org.bytedeco.cuda.nvml.nvmlProcessInfo_v2_t;
import org.bytedeco.cuda.nvml.nvmlUtilization_t;
import org.bytedeco.javacpp.CLongPointer;

/** The questions that can be put to a card or a MIG instance. None of them changes it. */
public final class Handle {
  /** The most NVLinks that a card has. */
  public static final int MAX_LINKS = nvml.NVML_NVLINK_MAX_LINKS;

  private static final int NUMA_MASK_WORDS = 16;
  private static final int PROCESS_SLACK = 32;
  private static final int PROCESS_ATTEMPTS = 8;
  private static final int MAX_PROCESSES = 1 << 16;

  /**
   * A device's memory.
   *
   * @param usableBytes the total, less what the driver reserves
   * @param usedBytes the part of that which is allocated
   */
  public record Memory(long usableBytes, long usedBytes) {}

  final nvmlDevice_st device;

  Handle(nvmlDevice_st device) {
    this.device = device;
  }

  public String uuid() throws NvmlFailure {
    return Outputs.text(
        "nvmlDeviceGetUUID",
        nvml.NVML_DEVICE_UUID_V2_BUFFER_SIZE,
        buffer -> nvml.nvmlDeviceGetUUID(device, buffer, buffer.length));
  }

  public String name() throws NvmlFailure {
    return Outputs.text(
        "nvmlDeviceGetName",
        nvml.NVML_DEVICE_NAME_V2_BUFFER_SIZE,
        buffer -> nvml.nvmlDeviceGetName(device, buffer, buffer.length));
  }

  public String pciBusId() throws NvmlFailure {
    return Outputs.pciBusId(
        "nvmlDeviceGetPciInfo_v3", pci -> nvml.nvmlDeviceGetPciInfo_v3(device, pci));
  }

  public int minorNumber() throws NvmlFailure {
    int[] number = new int[1];
    call("nvmlDeviceGetMinorNumber", () -> nvml.nvmlDeviceGetMinorNumber(device, number));
    return number[0];
  }

  public Memory memory() throws NvmlFailure {
    try (nvmlMemory_v2_t memory = new nvmlMemory_v2_t()) {
      memory.version(nvml.nvmlMemory_v2);
      call("nvmlDeviceGetMemoryInfo_v2", () -> nvml.nvmlDeviceGetMemoryInfo_v2(device, memory));
      // An idle card can report a little less than nothing, which wraps around.
      return plausible(memory.total() - memory.reserved(), Math.max(0, memory.used()));
    } catch (NvmlFailure e) {
      if (e.status() != nvml.NVML_ERROR_FUNCTION_NOT_FOUND) {
        throw e;
      }
    }
    // Drivers before 510 cannot tell what they reserve from what is used.
    try (nvmlMemory_t memory = new nvmlMemory_t()) {
      call("nvmlDeviceGetMemoryInfo", () -> nvml.nvmlDeviceGetMemoryInfo(device, memory));
      return plausible(memory.total(), memory.used());
    }
  }

  private static Memory plausible(long usable, long used) throws NvmlFailure {
    if (usable <= 0 || usable > Gpu.MAX_MEMORY_BYTES || used < 0) {
      throw new NvmlFailure("nvmlDeviceGetMemoryInfo", nvml.NVML_ERROR_NO_DATA, "no size");
    }
    return new Memory(usable, Math.min(used, usable));
  }

  /** Returns the mode. The removed exclusive-thread mode, and any new one, admit one process. */
  public ComputeMode computeMode() throws NvmlFailure {
    int mode =
        number("nvmlDeviceGetComputeMode", out -> nvml.nvmlDeviceGetComputeMode(device, out));
    return switch (mode) {
      case nvml.NVML_COMPUTEMODE_DEFAULT -> ComputeMode.DEFAULT;
      case nvml.NVML_COMPUTEMODE_PROHIBITED -> ComputeMode.PROHIBITED;
      default -> ComputeMode.EXCLUSIVE_PROCESS;
    };
  }

  public int utilizationPercent() throws NvmlFailure {
    String function = "nvmlDeviceGetUtilizationRates";
    try (nvmlUtilization_t rates = new nvmlUtilization_t()) {
      call(function, () -> nvml.nvmlDeviceGetUtilizationRates(device, rates));
      if (rates.gpu() < 0 || rates.gpu() > 100) {
        throw new NvmlFailure(function, nvml.NVML_ERROR_NO_DATA, "not a percentage");
      }
      return rates.gpu();
    }
  }

  /** Lists the compute processes. Not by version 3, whose entries some 535 drivers overran. */
  public List<GpuProcess> processes() throws NvmlFailure {
    int room = PROCESS_SLACK;
    for (int attempt = 1; ; attempt++) {
      int[] count = {room};
      try (nvmlProcessInfo_v2_t entries = new nvmlProcessInfo_v2_t(room)) {
        call(
            "nvmlDeviceGetComputeRunningProcesses_v2",
            () -> nvml.nvmlDeviceGetComputeRunningProcesses_v2(device, count, entries));
        List<GpuProcess> processes = new ArrayList<>();
        for (int i = 0; i < Math.min(count[0], room); i++) {
          long pid = Integer.toUnsignedLong(entries.position(i).pid());
          long bytes = entries.usedGpuMemory();
          boolean known = bytes >= 0 && bytes <= Gpu.MAX_MEMORY_BYTES;
          processes.add(known ? GpuProcess.of(pid, bytes) : GpuProcess.of(pid));
        }
        return processes;
      } catch (NvmlFailure e) {
        if (e.status() != nvml.NVML_ERROR_INSUFFICIENT_SIZE || attempt == PROCESS_ATTEMPTS) {
          throw e;
        }
        room = 2 * Math.min(Math.max(count[0], room), MAX_PROCESSES);
      }
    }
  }

  /** Returns the NUMA nodes whose memory is nearest to the card. */
  public BitSet numaNodes() throws NvmlFailure {
    try (CLongPointer mask = new CLongPointer(NUMA_MASK_WORDS)) {
      mask.zero();
      call(
          "nvmlDeviceGetMemoryAffinity",
          () ->
              nvml.nvmlDeviceGetMemoryAffinity(
                  device, NUMA_MASK_WORDS, mask, nvml.NVML_AFFINITY_SCOPE_NODE));
      long[] words = new long[NUMA_MASK_WORDS];
      for (int i = 0; i < words.length; i++) {
        words[i] = mask.get(i);
      }
      return BitSet.valueOf(words);
    }
  }

  public boolean isLinkUp(int link) throws NvmlFailure {
    return nvml.NVML_FEATURE_ENABLED
        == number(
            "nvmlDeviceGetNvLinkState", out -> nvml.nvmlDeviceGetNvLinkState(device, link, out));
  }

  public boolean leadsToSwitch(int link) throws NvmlFailure {
    return nvml.NVML_NVLINK_DEVICE_TYPE_SWITCH
        == number(
            "nvmlDeviceGetNvLinkRemoteDeviceType",
            out -> nvml.nvmlDeviceGetNvLinkRemoteDeviceType(device, link, out));
  }

  public String remotePciBusId(int link) throws NvmlFailure {
    return Outputs.pciBusId(
        "nvmlDeviceGetNvLinkRemotePciInfo_v2",
        pci -> nvml.nvmlDeviceGetNvLinkRemotePciInfo_v2(device, link, pci));
  }

  /** Returns whether MIG is on now, whatever is pending for the next reset. */
  public boolean isInMigMode() throws NvmlFailure {
    return nvml.NVML_DEVICE_MIG_ENABLE
        == number(
            "nvmlDeviceGetMigMode", out -> nvml.nvmlDeviceGetMigMode(device, out, new int[1]));
  }

  public int migPlaces() throws NvmlFailure {
    return number(
        "nvmlDeviceGetMaxMigDeviceCount", out -> nvml.nvmlDeviceGetMaxMigDeviceCount(device, out));
  }

  /** Returns the MIG instance at a place below {@link #migPlaces()}, if there is one. */
  public Optional<Handle> migInstance(int place) throws NvmlFailure {
    nvmlDevice_st instance = new nvmlDevice_st();
    try {
      call(
          "nvmlDeviceGetMigDeviceHandleByIndex",
          () -> nvml.nvmlDeviceGetMigDeviceHandleByIndex(device, place, instance));
      return Optional.of(new Handle(instance));
    } catch (NvmlFailure e) {
      if (e.status() == nvml.NVML_ERROR_NOT_FOUND) {
        return Optional.empty();
      }
      throw e;
    }
  }

  public int gpuInstanceId() throws NvmlFailure {
    return number(
        "nvmlDeviceGetGpuInstanceId", out -> nvml.nvmlDeviceGetGpuInstanceId(device, out));
  }

  public int computeInstanceId() throws NvmlFailure {
    return number(
        "nvmlDeviceGetComputeInstanceId", out -> nvml.nvmlDeviceGetComputeInstanceId(device, out));
  }
}
