package io.gpusched.resource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigInteger;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

/** The arithmetic of resources, limits and shares, set against unbounded integers. */
class AlgebraTest {
  private static final List<String> NAMES = List.of("cpu", "gpu", "memory", "rdma/hca");

  @Provide
  Arbitrary<Long> amount() {
    return Arbitraries.oneOf(
        Arbitraries.longs().between(0, 4),
        Arbitraries.longs().greaterOrEqual(0),
        Arbitraries.longs().between(0, 4).map(gap -> Long.MAX_VALUE - gap),
        Arbitraries.integers().between(0, 62).map(shift -> 1L << shift));
  }

  @Provide
  Arbitrary<Map<String, Long>> amounts() {
    return Arbitraries.maps(Arbitraries.of(NAMES), amount()).ofMaxSize(NAMES.size());
  }

  @Property(seed = "3")
  void arithmeticIsExactOrThrows(
      @ForAll("amounts") Map<String, Long> a, @ForAll("amounts") Map<String, Long> b) {
    Resources left = resources(a);
    Resources right = resources(b);
    assertExact(() -> left.plus(right), name -> big(a, name).add(big(b, name)));
    assertExact(() -> left.minus(right), name -> big(a, name).subtract(big(b, name)));
    assertExact(() -> left.min(right), name -> big(a, name).min(big(b, name)));
    assertExact(() -> left.max(right), name -> big(a, name).max(big(b, name)));
    assertExact(
        () -> left.shortfall(right),
        name -> big(a, name).subtract(big(b, name)).max(BigInteger.ZERO));
  }

  @Property(seed = "4")
  void scalingIsExactOrThrows(
      @ForAll("amounts") Map<String, Long> a, @ForAll("amount") long factor) {
    assertExact(
        () -> resources(a).times(factor),
        name -> big(a, name).multiply(BigInteger.valueOf(factor)));
  }

  @Property(seed = "5")
  void aRequestFitsWhenNoAmountPassesTheCapacity(
      @ForAll("amounts") Map<String, Long> a, @ForAll("amounts") Map<String, Long> b) {
    assertThat(resources(a).fitsIn(resources(b)))
        .isEqualTo(NAMES.stream().allMatch(name -> big(a, name).compareTo(big(b, name)) <= 0));
  }

  @Property(seed = "6")
  void theDominantShareIsTheLargestOfAnyName(
      @ForAll("amounts") Map<String, Long> a, @ForAll("amounts") Map<String, Long> b) {
    List<Share> shares =
        NAMES.stream()
            .map(name -> Share.of(a.getOrDefault(name, 0L), b.getOrDefault(name, 0L)))
            .toList();
    assertThat(resources(a).dominantShare(resources(b))).isEqualTo(Collections.max(shares));
  }

  @Property(seed = "7")
  void onlyNamedLimitsCanBePassed(
      @ForAll("amounts") Map<String, Long> usage, @ForAll("amounts") Map<String, Long> bounds) {
    Limits limits = limits(bounds);
    assertExact(
        () -> limits.excess(resources(usage)),
        name ->
            bounds.containsKey(name)
                ? big(usage, name).subtract(big(bounds, name)).max(BigInteger.ZERO)
                : BigInteger.ZERO);
    assertThat(limits.allows(resources(usage)))
        .isEqualTo(
            bounds.keySet().stream()
                .allMatch(name -> big(usage, name).compareTo(big(bounds, name)) <= 0));
  }

  @Property(seed = "9")
  void sharesCompareAsExactFractions(
      @ForAll("amount") long a,
      @ForAll("amount") long aOf,
      @ForAll("amount") long b,
      @ForAll("amount") long bOf) {
    BigInteger left = BigInteger.valueOf(a).multiply(BigInteger.valueOf(b == 0 ? 1 : bOf));
    BigInteger right = BigInteger.valueOf(b).multiply(BigInteger.valueOf(a == 0 ? 1 : aOf));
    int order = left.compareTo(right);
    assertThat(Integer.signum(Share.of(a, aOf).compareTo(Share.of(b, bOf)))).isEqualTo(order);
    assertThat(Share.of(a, aOf).equals(Share.of(b, bOf))).isEqualTo(order == 0);
  }

  @Property(seed = "10")
  void printedAmountsParseBack(@ForAll("amounts") Map<String, Long> amounts) {
    Map<String, String> printed = new HashMap<>();
    amounts.forEach((name, amount) -> printed.put(name, Resources.format(name, amount)));
    assertThat(Resources.parse(printed)).isEqualTo(resources(amounts));
    assertThat(Limits.parse(printed).asMap()).isEqualTo(amounts);
  }

  private static void assertExact(Supplier<Resources> actual, Function<String, BigInteger> exact) {
    Map<String, Long> expected = new TreeMap<>();
    for (String name : NAMES) {
      BigInteger amount = exact.apply(name);
      if (amount.signum() < 0 || amount.bitLength() > 63) {
        assertThatThrownBy(actual::get)
            .isInstanceOf(ArithmeticException.class)
            .hasMessageContaining(name);
        return;
      }
      if (amount.signum() > 0) {
        expected.put(name, amount.longValueExact());
      }
    }
    assertThat(actual.get().asMap()).isEqualTo(expected);
    assertThat(actual.get()).isEqualTo(resources(expected)).hasSameHashCodeAs(resources(expected));
  }

  private static BigInteger big(Map<String, Long> amounts, String name) {
    return BigInteger.valueOf(amounts.getOrDefault(name, 0L));
  }

  private static Resources resources(Map<String, Long> amounts) {
    Resources.Builder builder = Resources.builder();
    amounts.forEach(builder::amount);
    return builder.build();
  }

  private static Limits limits(Map<String, Long> bounds) {
    Limits.Builder builder = Limits.builder();
    bounds.forEach(builder::amount);
    return builder.build();
  }
}
