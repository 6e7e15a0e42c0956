package io.gpusched.nvml;

import static io.gpusched.nvml.StandIn.LOST;

import io.gpusched.device.DeviceSource;
import io.gpusched.testkit.junit.DeviceSourceContract;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The contract, with devices that fail by falling off the bus. */
class NvmlContractTest extends DeviceSourceContract {
  private final Map<String, String> processes = new HashMap<>();
  StandIn driver;

  static int card(String gpuId) {
    return List.of(StandIn.id(0), StandIn.id(1)).indexOf(gpuId);
  }

  @Override
  protected DeviceSource open() {
    driver = StandIn.inThisJvm(2);
    return Nvml.builder().pollInterval(Duration.ofMillis(1)).open();
  }

  @Override
  protected void breakDevice(String gpuId) {
    driver.set(card(gpuId), "error", LOST);
  }

  @Override
  protected void repairDevice(String gpuId) {
    driver.set(card(gpuId), "error", null);
  }

  @Override
  protected void startProcess(String gpuId, long pid, long memoryBytes) {
    String all = processes.merge(gpuId, " " + pid + " " + memoryBytes, String::concat);
    driver.set(card(gpuId), "processes", all);
  }
}
