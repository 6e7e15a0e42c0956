package io.gpusched.resource;

import static io.gpusched.ValueAssertions.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.LongRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class QuantitiesTest {
  private static final BigDecimal LARGEST = BigDecimal.valueOf(Long.MAX_VALUE);

  /** Kubernetes accepts these and stores another number: it wraps the first and caps the rest. */
  private static final Set<String> STORED_WRONGLY = Set.of("1000E", "8Ei", "16Ei");

  private static final Map<String, String> MULTIPLIERS =
      Map.ofEntries(
          entry("n", "1e-9"),
          entry("u", "1e-6"),
          entry("m", "1e-3"),
          entry("k", "1e3"),
          entry("M", "1e6"),
          entry("G", "1e9"),
          entry("T", "1e12"),
          entry("P", "1e15"),
          entry("E", "1e18"),
          entry("Ki", "1024"),
          entry("Mi", "1048576"),
          entry("Gi", "1073741824"),
          entry("Ti", "1099511627776"),
          entry("Pi", "1125899906842624"),
          entry("Ei", "1152921504606846976"));

  @ParameterizedTest(name = "[{0}]")
  @CsvFileSource(
      resources = "/kubernetes/quantities.csv",
      numLinesToSkip = 1,
      ignoreLeadingAndTrailingWhitespace = false)
  void agreesWithKubernetes(String cell, int httpStatus, String asCpu, String asBytes) {
    String input = cell == null ? "" : cell;
    if (httpStatus != 201 || !input.matches("\\s*[+-]?\\.?\\d.*")) {
      String cause = httpStatus == 422 ? "is negative" : "is not a quantity";
      assertRefused(() -> Quantities.parse(input), cause);
      assertRefused(() -> Quantities.parseMillis(input), cause);
    } else if (STORED_WRONGLY.contains(input)) {
      assertRefused(() -> Quantities.parse(input), "too large");
      assertRefused(() -> Quantities.parseMillis(input), "too large");
    } else {
      assertReads(() -> Quantities.parse(input), valueOfStored(asBytes));
      assertReads(() -> Quantities.parseMillis(input), valueOfStored(asCpu).movePointRight(3));
    }
  }

  private static void assertReads(Supplier<Long> parse, BigDecimal exact) {
    if (exact.compareTo(LARGEST) > 0) {
      assertRefused(parse::get, "too large");
    } else {
      assertThat(parse.get()).isEqualTo(exact.setScale(0, RoundingMode.CEILING).longValueExact());
    }
  }

  private static BigDecimal valueOfStored(String stored) {
    String number = stored.replaceFirst("[a-zA-Z]+$", "");
    String multiplier = MULTIPLIERS.getOrDefault(stored.substring(number.length()), "1");
    return new BigDecimal(number).multiply(new BigDecimal(multiplier));
  }

  @ParameterizedTest
  @ValueSource(strings = {"16Gi", "16.0Gi", "16384Mi", "17179869184", "17.179869184G"})
  void spellingsOfOneAmountAreTheSame(String text) {
    assertThat(Quantities.parse(text)).isEqualTo(16L << 30);
  }

  @Test
  @Timeout(60)
  void hugeExponentsAreSettledWithoutBeingExpanded() {
    assertRefused(() -> Quantities.parse("1e999999999"), "'1e999999999' is too large");
    assertRefused(() -> Quantities.parse("1e99999999999999999999"), "too large");
    assertThat(Quantities.parseMillis("1e-999999999")).isEqualTo(1);
    assertThat(Quantities.parse("0e999999999")).isZero();
  }

  @Test
  void aLongFractionCanCancelALargeExponent() {
    assertThat(Quantities.parse("0." + "0".repeat(89) + "7e92")).isEqualTo(700);
  }

  @Test
  void textIsLimitedToAHundredCharactersAndQuotedInPart() {
    assertThat(Quantities.parse("0".repeat(99) + "5")).isEqualTo(5);
    assertRefused(() -> Quantities.parse("0".repeat(100) + "5"), "'" + "0".repeat(80) + "...'");
  }

  @Test
  void aRefusalStatesTheLargestAmount() {
    assertRefused(() -> Quantities.parseMillis("1E"), "the most is 9223372036854775.807");
    assertRefused(() -> Quantities.parse("10E"), "the most is 9223372036854775807");
  }

  @ParameterizedTest
  @CsvSource({
    "0,0",
    "1000,1000",
    "1024,1Ki",
    "1536,1536",
    "3145728,3Mi",
    "1610612736,1536Mi",
    "1152921504606846976,1Ei"
  })
  void printsTheLargestBinarySuffixThatIsExact(long units, String text) {
    assertThat(Quantities.format(units)).isEqualTo(text);
  }

  @ParameterizedTest
  @CsvSource({"0,0", "1,0.001", "1500,1.5", "10000,10"})
  void printsThousandthsAsAPlainDecimal(long millis, String text) {
    assertThat(Quantities.formatMillis(millis)).isEqualTo(text);
  }

  @Test
  void negativeAmountsAreNotPrinted() {
    assertRefused(() -> Quantities.format(-1), "units must be at least 0, but is -1");
    assertRefused(() -> Quantities.formatMillis(-1), "millis", "-1");
  }

  @Property(seed = "1")
  void readsBackWhatItPrints(
      @ForAll @LongRange(min = 0) long bits, @ForAll @IntRange(max = 62) int shift) {
    long amount = (bits << shift) & Long.MAX_VALUE;
    assertThat(Quantities.parse(Quantities.format(amount))).isEqualTo(amount);
    assertThat(Quantities.parseMillis(Quantities.formatMillis(amount))).isEqualTo(amount);
  }

  @Property(seed = "2")
  void roundsUpToTheUnitUnderEverySuffix(
      @ForAll @LongRange(min = 0) long digits,
      @ForAll @IntRange(max = 24) int places,
      @ForAll("suffixes") String suffix) {
    String text = BigDecimal.valueOf(digits, places).toPlainString() + suffix;
    assertReads(() -> Quantities.parse(text), valueOfStored(text));
    assertReads(() -> Quantities.parseMillis(text), valueOfStored(text).movePointRight(3));
  }

  @Provide
  Arbitrary<String> suffixes() {
    return Arbitraries.of(new TreeSet<>(MULTIPLIERS.keySet()));
  }
}
