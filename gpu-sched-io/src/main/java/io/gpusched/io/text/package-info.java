/** Text, names, numbers and times as people write them. Not part of the API. */
@NullMarked
package io.gpusched.io.text;

import org.jspecify.annotations.NullMarked;
