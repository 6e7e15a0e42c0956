package io.gpusched.testkit.junit;

import io.gpusched.core.gate.GpuGates;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ConditionEvaluationResult;
import org.junit.jupiter.api.extension.ExecutionCondition;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ParameterContext;
import org.junit.jupiter.api.extension.ParameterResolutionException;
import org.junit.jupiter.api.extension.ParameterResolver;

/** Carries out {@link RequiresGpu} and {@link MultiProcess}. */
final class GpuExtension
    implements ExecutionCondition, BeforeEachCallback, AfterEachCallback, ParameterResolver {
  private static final Namespace NAMESPACE = Namespace.create(GpuExtension.class);

  @Override
  public ConditionEvaluationResult evaluateExecutionCondition(ExtensionContext context) {
    GpuNeed need = GpuNeed.of(context);
    HostDevices.Found found = devices(context);
    // A class is skipped whole only if no method of it could run, whatever mark it has.
    if (context.getTestMethod().isEmpty() && !found.devices().isEmpty()) {
      return ConditionEvaluationResult.enabled("There are GPUs");
    }
    return shortfall(need, found)
        .filter(reason -> !isRequired(context) || need.wouldRunInOneProcess(found.devices()))
        .map(ConditionEvaluationResult::disabled)
        .orElse(ConditionEvaluationResult.enabled("The GPUs are suitable, or required"));
  }

  @Override
  public void beforeEach(ExtensionContext context) throws InterruptedException, TimeoutException {
    GpuNeed need = GpuNeed.of(context);
    HostDevices.Found found = devices(context);
    shortfall(need, found).ifPresent(isRequired(context) ? Assertions::fail : Assumptions::abort);
    Path directory =
        context
            .getConfigurationParameter("gpusched.gate.dir")
            .map(text -> Path.of(text).toAbsolutePath())
            .orElseGet(GpuGates::defaultDirectory);
    String name =
        context.getRequiredTestClass().getSimpleName()
            + "."
            + context.getRequiredTestMethod().getName();
    Booking booking = new Booking(directory, name, need);
    context.getStore(NAMESPACE).put(Booking.class, booking);
    booking.take(need.suitable(found.devices()));
    context.getStore(NAMESPACE).put(TestGpu.class, booking.gpus());
  }

  @Override
  public void afterEach(ExtensionContext context) {
    Booking booking = context.getStore(NAMESPACE).remove(Booking.class, Booking.class);
    if (booking != null) {
      booking.close();
    }
  }

  @Override
  public boolean supportsParameter(ParameterContext parameter, ExtensionContext context) {
    return parameter.getParameter().getType() == TestGpu.class;
  }

  @Override
  public TestGpu resolveParameter(ParameterContext parameter, ExtensionContext context) {
    TestGpu gpus = context.getStore(NAMESPACE).get(TestGpu.class, TestGpu.class);
    if (gpus == null) {
      throw new ParameterResolutionException(
          "No GPU is held here: only a test and its BeforeEach and AfterEach methods get a TestGpu");
    }
    return gpus;
  }

  private static Optional<String> shortfall(GpuNeed need, HostDevices.Found found) {
    String remarks =
        found.remarks().stream().map(text -> "; " + text).collect(Collectors.joining());
    return need.shortfall(found.devices()).map(reason -> reason + remarks);
  }

  private static boolean isRequired(ExtensionContext context) {
    return context
        .getConfigurationParameter("gpusched.gpu.required", Boolean::parseBoolean)
        .orElse(false);
  }

  private static HostDevices.Found devices(ExtensionContext context) {
    return context
        .getRoot()
        .getStore(NAMESPACE)
        .getOrComputeIfAbsent(
            HostDevices.class,
            key -> new HostDevices(context.getConfigurationParameter("gpusched.gpu.provider")),
            HostDevices.class)
        .read();
  }
}
