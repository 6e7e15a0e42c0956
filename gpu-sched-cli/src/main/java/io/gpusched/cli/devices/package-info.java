/** The {@code devices} command. */
@NullMarked
package io.gpusched.cli.devices;

import org.jspecify.annotations.NullMarked;
