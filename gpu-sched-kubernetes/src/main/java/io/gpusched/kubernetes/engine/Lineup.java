package io.gpusched.kubernetes.engine;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import io.gpusched.kubernetes.devices.DeviceClaim;
import io.gpusched.kubernetes.model.Holding;
import io.gpusched.kubernetes.model.Neighbors;
import io.gpusched.kubernetes.needs.Needs;
import io.gpusched.request.Request;
import io.gpusched.workload.Workload;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * The workload that some members make.
 *
 * @param members by replica number: those of one kind together, and the minimum of each kind first
 */
record Lineup(List<Member> members, Workload workload) {
  /** Returns that of members which all wait. */
  static Lineup waiting(String id, Offer offer, boolean preemptedBefore) {
    Map<Member, Request> requests = new HashMap<>();
    Set<String> paid = new HashSet<>();
    for (Member member : offer.all()) {
      // Of the members that share their resource claims, the first is charged for them.
      List<String> claims = Lists.transform(member.needs.devices().claims(), DeviceClaim::uid);
      boolean pays = paid.addAll(claims) || claims.isEmpty();
      requests.put(
          member, pays ? member.needs.request() : member.view.demand().resources().request());
    }
    return of(
        builder(id, offer).preemptedBefore(preemptedBefore),
        offer,
        member -> requireNonNull(requests.get(member)));
  }

  /** Returns that of members of which some hold room already. */
  static Lineup running(String id, Offer offer, Map<Member, Holding> holdings) {
    return of(
        builder(id, offer),
        offer,
        member ->
            holdings.containsKey(member)
                ? requireNonNull(holdings.get(member)).request()
                : member.needs.request());
  }

  private static Workload.Builder builder(String id, Offer offer) {
    List<Member> members = offer.all();
    return Needs.workload(
        id,
        Lists.transform(members, member -> member.needs),
        Neighbors.commonRules(
            members.stream()
                .filter(member -> member.placement() == null)
                .map(member -> member.needs.rules())
                .toList()));
  }

  private static Lineup of(
      Workload.Builder workload, Offer offer, Function<Member, Request> request) {
    if (offer.surplus().isEmpty()) {
      return new Lineup(
          offer.needed(), workload.replicas(offer.needed().stream().map(request).toList()).build());
    }
    Map<Request, List<Member>> kinds =
        offer.all().stream()
            .collect(Collectors.groupingBy(request, LinkedHashMap::new, Collectors.toList()));
    Set<Member> needed = Set.copyOf(offer.needed());
    kinds.forEach(
        (kind, alike) ->
            workload.elasticReplicas(
                Math.max(1, (int) alike.stream().filter(needed::contains).count()),
                alike.size(),
                kind));
    return new Lineup(kinds.values().stream().flatMap(List::stream).toList(), workload.build());
  }
}
