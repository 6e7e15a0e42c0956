/** How quotas are written. It is not part of the API. */
@NullMarked
package io.gpusched.quota;

import org.jspecify.annotations.NullMarked;
