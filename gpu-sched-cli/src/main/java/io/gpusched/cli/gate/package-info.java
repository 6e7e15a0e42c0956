/** The commands that run a program under a GPU's gate, and show who is at the gates. */
@NullMarked
package io.gpusched.cli.gate;

import org.jspecify.annotations.NullMarked;
