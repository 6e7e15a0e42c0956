package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.quantities;

import io.gpusched.cluster.Gpu;
import io.gpusched.cluster.Node;
import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Map;

/** The JSON form of a {@link Node}. */
record NodeForm(
    String name,
    Map<String, String> resources,
    List<Gpu> gpus,
    Map<String, String> labels,
    boolean cordoned) {
  static NodeForm of(Node node) {
    return new NodeForm(
        node.name(),
        quantities(node.resources().asMap()),
        node.gpus(),
        node.labels(),
        node.isCordoned());
  }

  Node value() {
    return Node.builder(name)
        .resources(Resources.parse(resources))
        .gpus(gpus)
        .labels(labels)
        .cordoned(cordoned)
        .build();
  }
}
