/** The entry point of the {@code gpu-sched} command. */
@NullMarked
package io.gpusched.cli;

import org.jspecify.annotations.NullMarked;
