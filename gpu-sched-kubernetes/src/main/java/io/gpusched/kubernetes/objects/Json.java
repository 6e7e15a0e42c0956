package io.gpusched.kubernetes.objects;

import com.google.common.base.Suppliers;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Reads fields of objects that have no class of their own. A field that is absent reads as empty.
 */
public final class Json {
  private static final Supplier<KubernetesSerialization> MODELS =
      Suppliers.memoize(KubernetesSerialization::new);

  private Json() {}

  public static String text(JsonNode object, String field) {
    return object.path(field).asString("");
  }

  public static String name(JsonNode object) {
    return text(object.path("metadata"), "name");
  }

  public static String namespace(JsonNode object) {
    return text(object.path("metadata"), "namespace");
  }

  public static List<String> texts(JsonNode array) {
    return array.valueStream().map(value -> value.asString("")).toList();
  }

  public static Map<String, String> labels(JsonNode object) {
    Map<String, String> labels = new HashMap<>();
    object.at("/metadata/labels").forEachEntry((key, value) -> labels.put(key, value.asString("")));
    return labels;
  }

  /** Returns a part of an object as one of the client's classes. */
  public static <T> T as(JsonNode part, Class<T> type) {
    return MODELS.get().convertValue(part, type);
  }
}
