/** Writes the outcome of a replay: as text, JSON, a log or a page. */
@NullMarked
package io.gpusched.cli.report;

import org.jspecify.annotations.NullMarked;
