package io.gpusched.request;

import io.gpusched.check.Checks;
import io.gpusched.resource.Quantities;
import io.gpusched.resource.Resources;
import java.math.BigDecimal;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/** Amounts by name, not yet rounded to their units. An explicit 0 is kept. */
record ExactAmounts(Map<String, BigDecimal> amounts) {
  static final ExactAmounts NONE = new ExactAmounts(Map.of());

  ExactAmounts with(String name, String quantity) {
    Checks.name("resource name", name);
    BigDecimal amount = Checks.about(name, () -> Quantities.parseExact(quantity));
    return overriddenBy(new ExactAmounts(Map.of(name, amount)));
  }

  ExactAmounts plus(ExactAmounts other) {
    return merge(other, BigDecimal::add);
  }

  ExactAmounts max(ExactAmounts other) {
    return merge(other, BigDecimal::max);
  }

  ExactAmounts overriddenBy(ExactAmounts other) {
    return merge(other, (mine, theirs) -> theirs);
  }

  Resources rounded() {
    Resources.Builder resources = Resources.builder();
    amounts.forEach((name, amount) -> resources.put(name, amount.toPlainString()));
    return resources.build();
  }

  private ExactAmounts merge(ExactAmounts other, BinaryOperator<BigDecimal> operator) {
    Map<String, BigDecimal> merged = new TreeMap<>(amounts);
    other.amounts.forEach((name, amount) -> merged.merge(name, amount, operator));
    return new ExactAmounts(merged);
  }
}
