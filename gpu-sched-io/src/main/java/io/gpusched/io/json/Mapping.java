package io.gpusched.io.json;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import io.gpusched.check.Checks;
import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.cluster.Topology;
import io.gpusched.placement.Window;
import io.gpusched.queue.QueueSpec;
import io.gpusched.queue.QueueTree;
import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.scheduler.Decision;
import io.gpusched.workload.Allocation;
import io.gpusched.workload.Assignment;
import io.gpusched.workload.Constraints;
import io.gpusched.workload.Reservation;
import io.gpusched.workload.Workload;
import java.lang.reflect.Constructor;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.StreamWriteFeature;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedParameter;
import tools.jackson.databind.introspect.JacksonAnnotationIntrospector;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/**
 * Sets Jackson up. A record is an object, less any field that is null, 0, false or an empty
 * collection. Each of the api's values is written as a record or a text, its <i>form</i>.
 */
final class Mapping {
  static final long MAX_BYTES = 4L << 30;

  /** The deepest queue tree takes two levels for each of its own. */
  private static final int MAX_DEPTH = 2 * QueueTree.MAX_DEPTH + 16;

  private final SimpleModule module = new SimpleModule();

  private Mapping(NamedCode code) {
    map(
        Instant.class,
        String.class,
        Instant::toString,
        text -> Checks.instant("a time", parse(text, Instant::parse, "2026-01-31T12:00:00Z")));
    map(
        Duration.class,
        String.class,
        Duration::toString,
        text -> parse(text, Duration::parse, "PT1H30M"));
    map(
        Topology.class,
        String[].class,
        levels -> levels.levels().toArray(String[]::new),
        Topology::of);
    map(Gpu.class, GpuForm.class, GpuForm::of, GpuForm::value);
    map(Node.class, NodeForm.class, NodeForm::of, NodeForm::value);
    map(Window.class, WindowForm.class, WindowForm::of, WindowForm::value);
    map(QueueSpec.class, QueueForm.class, QueueForm::of, QueueForm::value);
    map(QueueTree.class, QueueSpec.class, QueueTree::root, QueueTree::of);
    map(GpuClaim.class, ClaimForm.class, ClaimForm::of, ClaimForm::value);
    map(Request.class, RequestForm.class, RequestForm::of, RequestForm::value);
    map(
        Constraints.class,
        ConstraintsForm.class,
        value -> ConstraintsForm.of(value, code),
        form -> form.value(code));
    map(
        Workload.class,
        WorkloadForm.class,
        value -> WorkloadForm.of(value, code),
        form -> form.value(code));
    map(Assignment.class, AssignmentForm.class, AssignmentForm::of, AssignmentForm::value);
    map(Allocation.class, AllocationForm.class, AllocationForm::of, AllocationForm::value);
    map(Reservation.class, ReservationForm.class, ReservationForm::of, ReservationForm::value);
    map(Decision.class, DecisionForm.Kind.class, DecisionForm::of, DecisionForm.Kind::value);
  }

  static JsonMapper mapper(NamedCode code) {
    JsonMapper.Builder mapper =
        JsonMapper.builder(
                JsonFactory.builder()
                    .streamReadConstraints(
                        StreamReadConstraints.builder().maxNestingDepth(MAX_DEPTH).build())
                    .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
                    .disable(StreamWriteFeature.AUTO_CLOSE_TARGET)
                    .build())
            .addModule(new Mapping(code).module)
            .annotationIntrospector(new RequiredFields())
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ACCEPT_FLOAT_AS_INT)
            .disable(MapperFeature.ALLOW_COERCION_OF_SCALARS)
            .changeDefaultPropertyInclusion(
                usual ->
                    JsonInclude.Value.construct(
                        JsonInclude.Include.NON_DEFAULT, JsonInclude.Include.ALWAYS));
    // Where a field may be absent, 0 and false mean something else.
    for (Class<?> type :
        List.of(Integer.class, Long.class, Double.class, Boolean.class, String.class)) {
      mapper.withConfigOverride(
          type,
          override ->
              override.setIncludeAsProperty(
                  JsonInclude.Value.construct(
                      JsonInclude.Include.NON_NULL, JsonInclude.Include.ALWAYS)));
    }
    return mapper.build();
  }

  private static <T> T parse(String text, Function<String, T> parser, String example) {
    try {
      return parser.apply(text);
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(Checks.quote(text) + " is not of the form " + example, e);
    }
  }

  private <V, F> void map(
      Class<V> type, Class<F> form, Function<V, F> toForm, Function<F, V> toValue) {
    module.addSerializer(
        type,
        new ValueSerializer<V>() {
          @Override
          public void serialize(V value, JsonGenerator out, SerializationContext context) {
            context.writeValue(out, toForm.apply(value));
          }
        });
    module.addDeserializer(
        type,
        new ValueDeserializer<V>() {
          @Override
          public V deserialize(JsonParser in, DeserializationContext context) {
            return toValue.apply(context.readValue(in, form));
          }
        });
  }

  /** Has a missing collection read as empty, and refuses any other null that is not allowed for. */
  private static final class RequiredFields extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1;

    @Override
    public JsonSetter.Value findSetterInfo(MapperConfig<?> config, Annotated member) {
      if (!(member instanceof AnnotatedParameter parameter)
          || !(parameter.getMember() instanceof Constructor<?> constructor)
          || parameter.getRawType().isPrimitive()
          || constructor
              .getDeclaringClass()
              .getRecordComponents()[parameter.getIndex()]
              .getAnnotatedType()
              .isAnnotationPresent(Nullable.class)) {
        return JsonSetter.Value.empty();
      }
      return JsonSetter.Value.forValueNulls(
          parameter.getType().isContainerType() ? Nulls.AS_EMPTY : Nulls.FAIL, Nulls.FAIL);
    }
  }
}
