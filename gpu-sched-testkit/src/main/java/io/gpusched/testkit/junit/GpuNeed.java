package io.gpusched.testkit.junit;

import static java.util.stream.Collectors.joining;

import io.gpusched.cluster.ComputeMode;
import io.gpusched.device.Device;
import io.gpusched.resource.Quantities;
import java.lang.annotation.Annotation;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.extension.ExtensionConfigurationException;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/** What a test's marks ask for. */
record GpuNeed(int count, long memoryBytes, int priority, Duration patience, boolean multiProcess) {
  private static final long MAX_WAIT_SECONDS = Duration.ofDays(365).toSeconds();

  @RequiresGpu
  private static final class Defaults {}

  static GpuNeed of(ExtensionContext context) {
    RequiresGpu mark =
        nearest(context, RequiresGpu.class)
            .orElseGet(() -> Defaults.class.getAnnotation(RequiresGpu.class));
    try {
      if (mark.count() < 1) {
        throw new IllegalArgumentException("count must be at least 1, but is " + mark.count());
      }
      if (mark.waitSeconds() < 0) {
        throw new IllegalArgumentException(
            "waitSeconds must be at least 0, but is " + mark.waitSeconds());
      }
      return new GpuNeed(
          mark.count(),
          Quantities.parse(mark.memory()),
          mark.priority(),
          Duration.ofSeconds(Math.min(mark.waitSeconds(), MAX_WAIT_SECONDS)),
          nearest(context, MultiProcess.class).isPresent());
    } catch (IllegalArgumentException e) {
      throw new ExtensionConfigurationException("@RequiresGpu: " + e.getMessage(), e);
    }
  }

  private static <A extends Annotation> Optional<A> nearest(
      ExtensionContext context, Class<A> type) {
    return AnnotationSupport.findAnnotation(context.getElement(), type)
        .or(() -> context.getParent().flatMap(parent -> nearest(parent, type)));
  }

  /** Returns the devices that the test could run on. */
  List<Device> suitable(List<Device> devices) {
    return devices.stream().filter(device -> objection(device).isEmpty()).toList();
  }

  /** Returns why the test cannot run on these devices, or empty if it can. */
  Optional<String> shortfall(List<Device> devices) {
    int suitable = suitable(devices).size();
    if (suitable >= count) {
      return Optional.empty();
    }
    return Optional.of(
        "Needs %d GPU%s, and found %d that it can use"
                .formatted(count, count == 1 ? "" : "s", suitable)
            + devices.stream()
                .flatMap(device -> objection(device).map(why -> "; " + device.id() + why).stream())
                .collect(joining()));
  }

  /** Returns whether there would be enough devices if the test kept to one process. */
  boolean wouldRunInOneProcess(List<Device> devices) {
    return new GpuNeed(count, memoryBytes, priority, patience, false).shortfall(devices).isEmpty();
  }

  private Optional<String> objection(Device device) {
    ComputeMode mode = device.gpu().computeMode();
    if (device.fault().isPresent()) {
      return Optional.of(" is unhealthy: " + device.fault().get());
    } else if (mode == ComputeMode.PROHIBITED) {
      return Optional.of(" is in prohibited mode");
    } else if (device.gpu().memoryBytes().orElse(0) < memoryBytes) {
      return Optional.of(" is not known to have " + Quantities.format(memoryBytes) + " of memory");
    } else if (multiProcess && mode == ComputeMode.EXCLUSIVE_PROCESS) {
      return Optional.of(
          " is in exclusive-process mode, and this test opens its GPU from more than one process");
    }
    return Optional.empty();
  }
}
