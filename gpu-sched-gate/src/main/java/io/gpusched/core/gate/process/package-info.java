/** The processes of a command that runs under a gate, on Linux. */
@NullMarked
package io.gpusched.core.gate.process;

import org.jspecify.annotations.NullMarked;
