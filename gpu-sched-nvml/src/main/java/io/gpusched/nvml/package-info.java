/** The NVIDIA GPUs of this host, read through NVML. */
@NullMarked
package io.gpusched.nvml;

import org.jspecify.annotations.NullMarked;
