package io.gpusched.testkit.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Marks tests that open a GPU from more than one process: they fork, start children, or run death
 * tests. Such a test gets only GPUs in the default compute mode. Where the GPUs are in
 * exclusive-process mode it is skipped with that reason, in place of failing with CUDA's "all
 * devices are busy or unavailable".
 *
 * <p>It implies {@link RequiresGpu} with its defaults, unless that is given too.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
@ExtendWith(GpuExtension.class)
@SuppressWarnings("exports")
public @interface MultiProcess {}
