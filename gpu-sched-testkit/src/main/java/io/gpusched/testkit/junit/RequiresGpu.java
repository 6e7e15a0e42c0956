package io.gpusched.testkit.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks tests that need real GPUs. Without enough that work, they are skipped with the reason.
 * Otherwise each test takes its GPUs through the shared gate, from before its {@code BeforeEach}
 * methods until after its {@code AfterEach} methods, so that no other marked test on this host has
 * them meanwhile. A {@link TestGpu} parameter says which it got.
 *
 * <p>The mark nearest to a test applies: on its method, its class, or an enclosing class. These
 * JUnit configuration parameters, which may be system properties, apply to all:
 *
 * <ul>
 *   <li>{@code gpusched.gpu.required}: if {@code true}, a test fails instead of being skipped for
 *       lack of GPUs. One that is skipped for their compute mode still is.
 *   <li>{@code gpusched.gpu.provider}: the class name of a {@link
 *       io.gpusched.device.DeviceSourceProvider}. By default it is found as a service, which {@code
 *       gpu-sched-nvml} offers.
 *   <li>{@code gpusched.gate.dir}: the gates' directory. The default is the command line's.
 * </ul>
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(GpuExtension.class)
@SuppressWarnings("exports")
public @interface RequiresGpu {
  /** Returns how many GPUs a test needs, at least 1. */
  int count() default 1;

  /** Returns the least memory that each must have, as a quantity such as {@code 16Gi}. */
  String memory() default "0";

  /** Returns the priority at the gate. Work of a larger one keeps a test from starting. */
  int priority() default 0;

  /** Returns how long a test waits for its GPUs before it fails, naming those who have them. */
  long waitSeconds() default 1800;
}
