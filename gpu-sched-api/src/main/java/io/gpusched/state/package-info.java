/**
 * A saved state as plain records. Their components are the stored format, so none may be renamed or
 * removed without a new version of that.
 */
@NullMarked
package io.gpusched.state;

import org.jspecify.annotations.NullMarked;
