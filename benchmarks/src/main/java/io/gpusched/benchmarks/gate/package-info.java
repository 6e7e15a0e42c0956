/** What the priority gate costs, and how soon and how exactly it acts across processes. */
@NullMarked
package io.gpusched.benchmarks.gate;

import org.jspecify.annotations.NullMarked;
