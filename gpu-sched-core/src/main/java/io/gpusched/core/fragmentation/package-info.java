/** The default policy, which strands the least GPU for the mix of requests seen so far. */
@NullMarked
package io.gpusched.core.fragmentation;

import org.jspecify.annotations.NullMarked;
