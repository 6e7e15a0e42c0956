/** The list behind a snapshot, which core reads to learn what has changed. Not exported. */
@NullMarked
package io.gpusched.collection;

import org.jspecify.annotations.NullMarked;
