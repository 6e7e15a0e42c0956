/** A Slurm cluster's history, from what {@code sacct}, {@code scontrol} and {@code sinfo} print. */
@NullMarked
package io.gpusched.io.slurm;

import org.jspecify.annotations.NullMarked;
