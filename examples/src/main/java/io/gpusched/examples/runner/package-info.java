/** A queue of shell commands for one host's GPUs. */
@NullMarked
package io.gpusched.examples.runner;

import org.jspecify.annotations.NullMarked;
