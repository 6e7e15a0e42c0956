package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.ifGiven;
import static io.gpusched.io.json.Fields.unless;

import io.gpusched.placement.Window;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The JSON form of a {@link Window}. */
record WindowForm(
    String id,
    Instant from,
    Instant until,
    Set<String> nodes,
    @Nullable Integer gpus,
    @Nullable String gpuModel,
    Map<String, Integer> gpusByNode,
    @Nullable String queue) {
  static WindowForm of(Window window) {
    return new WindowForm(
        window.id(),
        window.from(),
        window.until(),
        window.nodes(),
        unless(window.gpus(), 0),
        window.gpuModel().orElse(null),
        window.gpusByNode(),
        window.queue().orElse(null));
  }

  Window value() {
    Window.Builder window = Window.builder(id, from, until).nodes(nodes).gpusByNode(gpusByNode);
    ifGiven(gpus, window::gpus);
    ifGiven(gpuModel, window::gpuModel);
    ifGiven(queue, window::queue);
    return window.build();
  }
}
