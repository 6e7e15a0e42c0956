/**
 * What the command line records of a replay for its summary and its report. Not part of the API.
 */
@NullMarked
package io.gpusched.simulator.outcome;

import org.jspecify.annotations.NullMarked;
