/** The options that several commands share. */
@NullMarked
package io.gpusched.cli.option;

import org.jspecify.annotations.NullMarked;
