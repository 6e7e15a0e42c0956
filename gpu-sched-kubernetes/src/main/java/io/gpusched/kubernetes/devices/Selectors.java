package io.gpusched.kubernetes.devices;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.Suppliers;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelFunctionDecl;
import dev.cel.common.CelOptions;
import dev.cel.common.CelOverloadDecl;
import dev.cel.common.CelValidationException;
import dev.cel.common.types.CelType;
import dev.cel.common.types.ListType;
import dev.cel.common.types.MapType;
import dev.cel.common.types.SimpleType;
import dev.cel.extensions.CelExtensions;
import dev.cel.extensions.CelOptionalLibrary;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionOverload;
import dev.cel.runtime.CelRuntime;
import io.gpusched.resource.Quantities;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Evaluates the CEL expressions that select devices, with Kubernetes' functions for quantities and
 * versions. A quantity is a double, and a version a list of numbers.
 */
final class Selectors {
  private static final Pattern VERSION =
      Pattern.compile("(\\d{1,18})\\.(\\d{1,18})\\.(\\d{1,18})(-[^+]+)?(\\+.+)?");
  private static final Pattern DOMAIN = Pattern.compile("\\[\\s*['\"]([^'\"]+)['\"]\\s*]");
  private static final int MOST_ITERATIONS = 10_000;
  private static final Supplier<Cel> CEL = Suppliers.memoize(Selectors::environment);

  private Selectors() {}

  /**
   * Returns the test that an expression makes.
   *
   * @throws IllegalArgumentException if it cannot be compiled. So does the test, if it fails on a
   *     device
   */
  static Predicate<Device> compile(String expression) {
    CelRuntime.Program program;
    try {
      program = CEL.get().createProgram(CEL.get().compile(expression).getAst());
    } catch (CelValidationException | CelEvaluationException e) {
      throw failure(expression, "cannot be compiled", e);
    }
    // In Kubernetes a domain that a device lacks is empty, and not an error.
    List<String> domains =
        DOMAIN.matcher(expression).results().map(match -> match.group(1)).toList();
    return device -> {
      try {
        return Boolean.TRUE.equals(
            program.eval(
                Map.of(
                    "device",
                    Map.of(
                        "driver",
                        Device.DRIVER,
                        "allowMultipleAllocations",
                        false,
                        "attributes",
                        byDomain(device.attributes(), domains),
                        "capacity",
                        byDomain(device.capacity(), domains)))));
      } catch (CelEvaluationException e) {
        throw failure(expression, "fails on the device " + device.id(), e);
      }
    };
  }

  private static IllegalArgumentException failure(String expression, String what, Exception cause) {
    return new IllegalArgumentException(
        "The selector '%s' %s: %s"
            .formatted(
                Ascii.truncate(expression, 200, "..."),
                what,
                String.valueOf(cause.getMessage()).lines().findFirst().orElse("")),
        cause);
  }

  private static Map<String, Map<String, Object>> byDomain(
      Map<String, Object> values, List<String> domains) {
    Map<String, Map<String, Object>> nested = new HashMap<>();
    domains.forEach(domain -> nested.put(domain, new HashMap<>()));
    values.forEach(
        (name, value) ->
            nested
                .computeIfAbsent(name.substring(0, name.indexOf('/')), absent -> new HashMap<>())
                .put(name.substring(name.indexOf('/') + 1), value));
    return nested;
  }

  static Double quantity(String text) {
    return Quantities.parseExact(text).doubleValue();
  }

  /** The last number puts a pre-release before its release. */
  static List<Long> version(String text) {
    Matcher parts = VERSION.matcher(text);
    checkArgument(parts.matches(), "'%s' is not a semantic version", text);
    return List.of(
        Long.valueOf(parts.group(1)),
        Long.valueOf(parts.group(2)),
        Long.valueOf(parts.group(3)),
        parts.group(4) == null ? 1L : 0L);
  }

  private static Cel environment() {
    // CEL's jars share packages, so they cannot be modules, and are on the class path.
    Selectors.class.getModule().addReads(Selectors.class.getClassLoader().getUnnamedModule());
    CelBuilder cel =
        CelFactory.plannerCelBuilder()
            .setOptions(
                CelOptions.current()
                    .enableHeterogeneousNumericComparisons(true)
                    .comprehensionMaxIterations(MOST_ITERATIONS)
                    .build())
            .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
            .addCompilerLibraries(
                CelExtensions.bindings(), CelExtensions.strings(), CelOptionalLibrary.INSTANCE)
            .addRuntimeLibraries(CelExtensions.strings(), CelOptionalLibrary.INSTANCE)
            .addVar("device", MapType.create(SimpleType.STRING, SimpleType.DYN));
    parser(cel, "quantity", SimpleType.DOUBLE, Selectors::quantity);
    parser(cel, "semver", ListType.create(SimpleType.INT), Selectors::version);
    method(cel, "compareTo", SimpleType.INT, (one, other) -> (long) compare(one, other));
    method(cel, "isGreaterThan", SimpleType.BOOL, (one, other) -> compare(one, other) > 0);
    method(cel, "isLessThan", SimpleType.BOOL, (one, other) -> compare(one, other) < 0);
    getter(cel, "asInteger", quantity -> ((Double) quantity).longValue());
    getter(cel, "major", version -> ((List<?>) version).get(0));
    getter(cel, "minor", version -> ((List<?>) version).get(1));
    getter(cel, "patch", version -> ((List<?>) version).get(2));
    return cel.build();
  }

  private static int compare(Object one, Object other) {
    if (one instanceof List<?> version && other instanceof List<?> otherVersion) {
      return Integer.signum(
          Arrays.compare(version.toArray(new Long[0]), otherVersion.toArray(new Long[0])));
    }
    return Double.compare((Double) one, (Double) other);
  }

  private static void parser(
      CelBuilder cel, String name, CelType result, CelFunctionOverload.Unary<String> parse) {
    cel.addFunctionDeclarations(
            CelFunctionDecl.newFunctionDeclaration(
                name, CelOverloadDecl.newGlobalOverload(name, result, SimpleType.STRING)))
        .addFunctionBindings(CelFunctionBinding.from(name, String.class, parse));
  }

  private static void method(
      CelBuilder cel,
      String name,
      CelType result,
      CelFunctionOverload.Binary<Object, Object> apply) {
    cel.addFunctionDeclarations(
            CelFunctionDecl.newFunctionDeclaration(
                name,
                CelOverloadDecl.newMemberOverload(name, result, SimpleType.DYN, SimpleType.DYN)))
        .addFunctionBindings(CelFunctionBinding.from(name, Object.class, Object.class, apply));
  }

  private static void getter(CelBuilder cel, String name, CelFunctionOverload.Unary<Object> get) {
    cel.addFunctionDeclarations(
            CelFunctionDecl.newFunctionDeclaration(
                name, CelOverloadDecl.newMemberOverload(name, SimpleType.INT, SimpleType.DYN)))
        .addFunctionBindings(CelFunctionBinding.from(name, Object.class, get));
  }
}
