package io.gpusched.cli.option;

import io.gpusched.core.Policies;
import io.gpusched.policy.Policy;
import java.util.Iterator;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads an option that names a built-in policy, and lists the names for its help. */
public final class PolicyName implements ITypeConverter<Policy>, Iterable<String> {
  @Override
  public Policy convert(String name) {
    try {
      return Policies.named(name);
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  @Override
  public Iterator<String> iterator() {
    return Policies.names().iterator();
  }
}
