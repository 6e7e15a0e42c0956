/** Sources of real or fake devices, and what they report. */
@NullMarked
package io.gpusched.device;

import org.jspecify.annotations.NullMarked;
