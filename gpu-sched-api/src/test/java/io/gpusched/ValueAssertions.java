package io.gpusched;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import com.google.common.testing.EqualsTester;
import java.util.List;
import java.util.function.UnaryOperator;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** What every immutable value and its builder must do. */
public final class ValueAssertions {
  private ValueAssertions() {}

  /** Asserts that a call is refused as a bad argument, in words that hold every fragment. */
  public static void assertRefused(ThrowingCallable call, String... fragments) {
    assertThatIllegalArgumentException().isThrownBy(call).withMessageContainingAll(fragments);
  }

  /** Asserts that each value equals its copy, with the same hash, and equals no other value. */
  public static <T> void assertDistinctValues(UnaryOperator<T> copy, List<T> values) {
    EqualsTester tester = new EqualsTester();
    values.forEach(value -> tester.addEqualityGroup(value, copy.apply(value)));
    tester.testEquals();
    assertThat(values.stream().map(Object::hashCode).distinct()).hasSizeGreaterThan(1);
  }
}
