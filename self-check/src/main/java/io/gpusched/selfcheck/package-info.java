/** Checks the NVML source and the shared gate on a real GPU. */
@NullMarked
package io.gpusched.selfcheck;

import org.jspecify.annotations.NullMarked;
