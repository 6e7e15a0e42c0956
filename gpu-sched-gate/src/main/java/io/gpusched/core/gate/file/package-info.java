/** A table in a memory-mapped file, with file locks that tell who is alive. */
@NullMarked
package io.gpusched.core.gate.file;

import org.jspecify.annotations.NullMarked;
