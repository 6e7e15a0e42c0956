/** What a replay records, and its figures. */
@NullMarked
package io.gpusched.cli.outcome;

import org.jspecify.annotations.NullMarked;
