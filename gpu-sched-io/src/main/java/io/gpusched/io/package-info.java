/** What all file formats share. */
@NullMarked
package io.gpusched.io;

import org.jspecify.annotations.NullMarked;
