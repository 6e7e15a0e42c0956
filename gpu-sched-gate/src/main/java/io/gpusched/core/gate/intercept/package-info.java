/** The Java half of the library that stands between a program and the CUDA driver. */
@NullMarked
package io.gpusched.core.gate.intercept;

import org.jspecify.annotations.NullMarked;
