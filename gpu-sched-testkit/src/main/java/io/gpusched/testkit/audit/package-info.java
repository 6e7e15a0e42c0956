/** Bookkeeping that shares no code with the scheduler, so that it can check it. Not exported. */
@NullMarked
package io.gpusched.testkit.audit;

import org.jspecify.annotations.NullMarked;
