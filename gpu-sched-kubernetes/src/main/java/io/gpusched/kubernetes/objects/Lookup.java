package io.gpusched.kubernetes.objects;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.Collection;
import tools.jackson.databind.JsonNode;

/** Finds objects. To ask for a kind is to have it watched from then on. */
public interface Lookup {
  /** Returns an object, or a missing node. The namespace is "" for a kind that has none. */
  JsonNode get(Kind kind, String namespace, String name);

  /** Returns the objects that have a key, which {@link Kind#indexOf} gives. */
  Collection<JsonNode> select(Kind kind, String key);

  Collection<JsonNode> all(Kind kind);

  /** Returns why the objects of a kind are not known, as a sentence, or "" if they are. */
  String whyUnknown(Kind kind);

  /**
   * Returns an object that must exist.
   *
   * @throws IllegalArgumentException with a sentence on why there is none
   */
  default JsonNode require(Kind kind, String namespace, String name) {
    requireKnown(kind);
    JsonNode object = get(kind, namespace, name);
    checkArgument(
        !object.isMissingNode(),
        "The %s %s does not exist.",
        kind.name(),
        namespace.isEmpty() ? name : namespace + "/" + name);
    return object;
  }

  /** Throws an {@link IllegalArgumentException} with {@link #whyUnknown}, if that is not "". */
  default void requireKnown(Kind kind) {
    String why = whyUnknown(kind);
    checkArgument(why.isEmpty(), "%s", why);
  }
}
