/** Turns the driver's answers into devices: cards, MIG instances, links and CUDA's view. */
@NullMarked
package io.gpusched.nvml.inventory;

import org.jspecify.annotations.NullMarked;
