/** The calls into NVML. No other package touches native code. */
@NullMarked
package io.gpusched.nvml.binding;

import org.jspecify.annotations.NullMarked;
