package io.gpusched.nvml.inventory;

import static io.gpusched.nvml.binding.XidEvents.WHOLE_CARD;

import io.gpusched.check.MigProfiles;
import io.gpusched.cluster.ComputeMode;
import io.gpusched.cluster.Gpu;
import io.gpusched.device.Device;
import io.gpusched.nvml.binding.Handle;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * One reading of a physical GPU.
 *
 * @param units the card itself, or in MIG mode its instances, of which there may be none
 */
record Card(
    String id, Optional<String> model, Wiring wiring, List<Unit> units, Optional<String> fault) {

  static Card read(String id, Handle card, Wiring wiring, Probe probe) {
    Gpu.Builder shared = Gpu.builder(id, 0);
    shared.computeMode(probe.vital(card::computeMode).orElse(ComputeMode.DEFAULT));
    wiring.numaNode().ifPresent(shared::numaNode);
    Optional<String> model = probe.optional(card::name);
    List<Unit> units;
    if (probe.vital(card::isInMigMode).orElse(false)) {
      units = instances(card, shared.build(), wiring, probe);
    } else {
      model.ifPresent(shared::model);
      Device.Builder whole = use(card, shared, 1, wiring, probe);
      wiring.activeLinks().ifPresent(whole::activeLinks);
      units = List.of(new Unit(whole.build(), id, WHOLE_CARD, 0));
    }
    Card read = new Card(id, model, wiring, units, Optional.empty());
    return probe.fault().map(read::failed).orElse(read);
  }

  private record Instance(Handle handle, String id, int partition, int place) {}

  private static List<Unit> instances(Handle card, Gpu parent, Wiring wiring, Probe probe) {
    List<Instance> found = new ArrayList<>();
    int places = probe.vital(card::migPlaces).orElse(0);
    for (int i = 0; i < places; i++) {
      int place = i;
      probe
          .vital(() -> card.migInstance(place))
          .flatMap(handle -> handle)
          .flatMap(handle -> identify(handle, probe))
          .ifPresent(found::add);
    }
    List<Unit> units = new ArrayList<>();
    for (Instance instance : found) {
      // The compute instances of one partition each report all of its memory.
      long sharers =
          instance.partition == WHOLE_CARD
              ? 1
              : found.stream().filter(other -> other.partition == instance.partition).count();
      Gpu.Builder gpu = parent.toBuilder().id(instance.id);
      Optional<String> name = probe.optional(instance.handle::name);
      name.ifPresent(gpu::model);
      // The driver ends the name with the profile, and a card has a place for each of its slices.
      name.map(whole -> whole.substring(whole.lastIndexOf(' ') + 1))
          .filter(profile -> MigProfiles.isName(profile) && MigProfiles.slices(profile) <= places)
          .ifPresent(profile -> gpu.migProfile(profile, places));
      Device device =
          use(instance.handle, gpu, sharers, wiring, probe).parentId(parent.id()).build();
      units.add(new Unit(device, parent.id(), instance.partition, instance.place));
    }
    return units;
  }

  private static Optional<Instance> identify(Handle handle, Probe probe) {
    int partition = probe.optional(handle::gpuInstanceId).orElse(WHOLE_CARD);
    int place = probe.optional(handle::computeInstanceId).orElse(0);
    return probe.vital(handle::uuid).map(id -> new Instance(handle, id, partition, place));
  }

  private static Device.Builder use(
      Handle handle, Gpu.Builder gpu, long sharers, Wiring wiring, Probe probe) {
    Optional<Handle.Memory> memory = probe.vital(handle::memory);
    memory.ifPresent(size -> gpu.memoryBytes(size.usableBytes() / sharers));
    Device.Builder device = Device.builder(gpu.build());
    memory.filter(size -> sharers == 1).ifPresent(size -> device.usedMemoryBytes(size.usedBytes()));
    probe.optional(handle::utilizationPercent).ifPresent(device::utilizationPercent);
    probe.optional(handle::processes).ifPresent(device::processes);
    wiring.pciBusId().ifPresent(device::pciBusId);
    wiring.minorNumber().ifPresent(device::minorNumber);
    return device;
  }

  /** Returns what is still known of this card once it has stopped answering. */
  Card failed(String reason) {
    List<Unit> failed = units.stream().map(unit -> unit.failed(reason)).toList();
    return new Card(id, model, wiring, failed, Optional.of(reason));
  }

  /** Returns this card in a link group. MIG instances cannot use NVLink, so they join none. */
  Card inLinkGroup(String group) {
    List<Unit> linked =
        units.stream()
            .map(
                unit ->
                    unit.isMigInstance()
                        ? unit
                        : unit.with(unit.device().gpu().toBuilder().linkGroup(group).build()))
            .toList();
    return new Card(id, model, wiring, linked, fault);
  }
}
