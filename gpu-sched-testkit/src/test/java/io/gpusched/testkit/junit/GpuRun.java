package io.gpusched.testkit.junit;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.device.DeviceSource;
import io.gpusched.device.DeviceSourceProvider;
import io.gpusched.testkit.FakeDeviceSource;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Event;

/** Runs a user's test class on fake GPUs, and says how each test ended. */
final class GpuRun implements DeviceSourceProvider {
  private static volatile DeviceSourceProvider host;

  @Override
  public DeviceSource open() {
    return host.open();
  }

  static FakeDeviceSource gpus(ComputeMode... modes) {
    FakeDeviceSource fake = FakeDeviceSource.of(modes.length, "T4", "16Gi");
    for (int i = 0; i < modes.length; i++) {
      fake.setComputeMode(Integer.toString(i), modes[i]);
    }
    return fake;
  }

  static List<String> run(Class<?> tests, Path gates, DeviceSource source) {
    return run(tests, gates, () -> source, Map.of());
  }

  static List<String> run(
      Class<?> tests, Path gates, DeviceSourceProvider provider, Map<String, String> settings) {
    host = provider;
    return outcomes(
        EngineTestKit.engine("junit-jupiter")
            .configurationParameter("gpusched.gpu.provider", GpuRun.class.getName())
            .configurationParameter("gpusched.gate.dir", gates.toString())
            .configurationParameters(settings),
        tests);
  }

  static List<String> outcomes(EngineTestKit.Builder engine, Class<?> tests) {
    return engine.selectors(selectClass(tests)).execute().allEvents().stream()
        .map(GpuRun::outcome)
        .filter(text -> !text.isEmpty())
        .toList();
  }

  private static String outcome(Event event) {
    return switch (event.getType()) {
      case SKIPPED -> "skipped: " + event.getRequiredPayload(String.class);
      case FINISHED ->
          event
              .getRequiredPayload(TestExecutionResult.class)
              .getThrowable()
              .map(failure -> "failed: " + failure.getMessage())
              .orElse(event.getTestDescriptor().isTest() ? "passed" : "");
      default -> "";
    };
  }
}
