/** The {@code replay} command. */
@NullMarked
package io.gpusched.cli.replay;

import org.jspecify.annotations.NullMarked;
