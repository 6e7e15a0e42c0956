package io.gpusched.cli.gate;

import io.gpusched.gate.ClientStatus;
import io.gpusched.gate.GateStatus;
import java.nio.file.Path;
import java.util.List;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The gates as one JSON object for scripts. What nobody has stated is left out. */
final class StatusJson {
  private StatusJson() {}

  static String render(Path directory, List<GateStatus> gates, List<String> errors) {
    JsonMapper mapper = JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    ObjectNode root = mapper.createObjectNode().put("directory", directory.toString());
    ArrayNode list = root.putArray("gates");
    gates.forEach(gate -> describe(gate, list.addObject()));
    errors.forEach(root.putArray("errors")::add);
    return mapper.writerWithDefaultPrettyPrinter().writeValueAsString(root) + "\n";
  }

  private static void describe(GateStatus gate, ObjectNode json) {
    json.put("gpu", gate.gpuId());
    gate.permitLimit().ifPresent(limit -> json.put("permitLimit", limit));
    gate.memoryBytes().ifPresent(bytes -> json.put("memoryBytes", bytes));
    gate.computeMode().ifPresent(mode -> json.put("computeMode", mode.toString()));
    ArrayNode clients = json.putArray("clients");
    gate.clients().forEach(client -> describe(client, clients.addObject()));
  }

  private static void describe(ClientStatus client, ObjectNode json) {
    json.put("id", client.id())
        .put("name", client.name())
        .put("pid", client.pid())
        .put("priority", client.priority())
        .put("state", StatusText.state(client))
        .put("computeShare", client.computeShare())
        .put("permits", client.permits())
        .put("leasedBytes", client.leasedBytes())
        .put("waiters", client.waiters())
        .put("waitedMillis", client.waited().toMillis());
    client.memoryLimitBytes().ifPresent(bytes -> json.put("memoryLimitBytes", bytes));
    client.blockedBy().forEach(json.putArray("blockedBy")::add);
  }
}
