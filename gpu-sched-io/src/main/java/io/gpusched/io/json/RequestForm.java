package io.gpusched.io.json;

import static io.gpusched.io.json.Fields.quantities;

import io.gpusched.request.GpuClaim;
import io.gpusched.request.Request;
import io.gpusched.resource.Resources;
import java.util.List;
import java.util.Map;

/** The JSON form of a {@link Request}. */
record RequestForm(Map<String, String> resources, List<GpuClaim> claims) {
  static RequestForm of(Request request) {
    return new RequestForm(quantities(request.resources().asMap()), request.claims());
  }

  Request value() {
    return Request.builder().resources(Resources.parse(resources)).claims(claims).build();
  }
}
