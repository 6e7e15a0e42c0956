/** Reads node, workload and queue files as people save them. */
@NullMarked
package io.gpusched.cli.input;

import org.jspecify.annotations.NullMarked;
