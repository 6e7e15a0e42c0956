/** The time to read and replay a month of a busy Slurm cluster. */
@NullMarked
package io.gpusched.benchmarks.slurm;

import org.jspecify.annotations.NullMarked;
