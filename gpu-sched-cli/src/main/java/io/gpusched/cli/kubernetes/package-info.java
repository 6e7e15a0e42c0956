/** The {@code kubernetes} command. */
@NullMarked
package io.gpusched.cli.kubernetes;

import org.jspecify.annotations.NullMarked;
