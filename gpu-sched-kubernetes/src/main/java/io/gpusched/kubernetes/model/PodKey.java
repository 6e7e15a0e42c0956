package io.gpusched.kubernetes.model;

/** Names one pod. A later pod of the same name has another uid. */
public record PodKey(String namespace, String name, String uid) {
  /** Returns the pod's path on the API server. */
  public String path() {
    return "api/v1/namespaces/" + namespace + "/pods/" + name;
  }

  @Override
  public String toString() {
    return namespace + "/" + name;
  }
}
