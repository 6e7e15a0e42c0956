/** The running source: its thread, its record of faults and its listeners. */
@NullMarked
package io.gpusched.nvml.source;

import org.jspecify.annotations.NullMarked;
