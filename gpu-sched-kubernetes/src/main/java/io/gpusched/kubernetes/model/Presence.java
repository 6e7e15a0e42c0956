package io.gpusched.kubernetes.model;

import static com.google.common.base.Strings.isNullOrEmpty;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.gpusched.kubernetes.objects.Lookup;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a pod means to the pods near it.
 *
 * @param avoids its required anti-affinity
 */
public record Presence(
    String namespace, Map<String, String> labels, List<HostPort> ports, List<AffinityTerm> avoids) {

  /** A port that a pod takes on its node. */
  public record HostPort(String address, String protocol, int number) {
    private static final String ANY_ADDRESS = "0.0.0.0";

    boolean collidesWith(HostPort other) {
      return number == other.number
          && protocol.equals(other.protocol)
          && (address.equals(other.address)
              || address.equals(ANY_ADDRESS)
              || other.address.equals(ANY_ADDRESS));
    }
  }

  static Presence of(String namespace, Pod pod) {
    PodSpec spec = pod.getSpec();
    List<HostPort> ports =
        Stream.concat(
                spec.getInitContainers().stream().filter(PodResources::isSidecar),
                spec.getContainers().stream())
            .flatMap(container -> container.getPorts().stream())
            .filter(port -> requireNonNullElse(port.getHostPort(), 0) > 0)
            .map(
                port ->
                    new HostPort(
                        isNullOrEmpty(port.getHostIP()) ? HostPort.ANY_ADDRESS : port.getHostIP(),
                        requireNonNullElse(port.getProtocol(), "TCP"),
                        port.getHostPort()))
            .toList();
    List<AffinityTerm> avoids =
        Optional.ofNullable(spec.getAffinity()).map(Affinity::getPodAntiAffinity).stream()
            .flatMap(anti -> anti.getRequiredDuringSchedulingIgnoredDuringExecution().stream())
            .map(term -> AffinityTerm.of(namespace, term))
            .toList();
    return new Presence(namespace, Map.copyOf(pod.getMetadata().getLabels()), ports, avoids);
  }

  /** Returns it with the namespaces of its anti-affinity named. */
  public Presence resolved(Lookup objects) {
    return avoids.isEmpty()
        ? this
        : new Presence(
            namespace, labels, ports, avoids.stream().map(term -> term.resolved(objects)).toList());
  }

  /** Returns whether the two pods may not share a node. */
  boolean collidesWith(Presence other) {
    return repels(other)
        || other.repels(this)
        || ports.stream().anyMatch(port -> other.ports.stream().anyMatch(port::collidesWith));
  }

  private boolean repels(Presence other) {
    return avoids.stream().anyMatch(avoid -> !avoid.isWide() && avoid.pods().picks(other));
  }
}
