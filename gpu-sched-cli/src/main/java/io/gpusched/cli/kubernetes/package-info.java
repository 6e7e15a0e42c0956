/** The {@code kubernetes} command, and the cluster dumps that {@code replay} reads. */
@NullMarked
package io.gpusched.cli.kubernetes;

import org.jspecify.annotations.NullMarked;
