/** What is asked for, and what is granted. */
@NullMarked
package io.gpusched.workload;

import org.jspecify.annotations.NullMarked;
