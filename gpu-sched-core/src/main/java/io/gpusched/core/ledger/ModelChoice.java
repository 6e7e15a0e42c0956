package io.gpusched.core.ledger;

import com.google.common.collect.Lists;
import com.google.common.math.IntMath;
import io.gpusched.workload.Constraints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;

/**
 * Splits a demand into <i>variants</i>, each of which keeps its replicas to certain GPU models. A
 * search that tries each variant keeps a gang on one model, and knows what a model's account will
 * be charged before it places anything.
 */
public final class ModelChoice {
  /** The most ways to give different models to a workload's groups that are tried. */
  private static final int MOST_COMBINATIONS = 64;

  private final Inventory inventory;

  ModelChoice(Inventory inventory) {
    this.inventory = inventory;
  }

  /**
   * Returns the variants, those on a single model first, or the demand alone if models do not
   * matter.
   */
  public List<Demand> variantsOf(Demand demand) {
    boolean charged = demand.quotaDependsOnDevices();
    if (demand.isVariant() || (!charged && (demand.size() == 1 || inventory.models().size() < 2))) {
      return List.of(demand);
    }
    Constraints constraints = demand.workload().constraints();
    List<Demand.Group> groups =
        demand.groups().stream().filter(group -> group.shape().claimCount() > 0).toList();
    List<String> models =
        inventory.models().stream()
            .filter(
                model ->
                    groups.stream()
                        .map(group -> group.shape().gpuModels())
                        .allMatch(only -> only.isEmpty() || only.contains(model)))
            .toList();
    List<Shape> gangs =
        groups.stream()
            .filter(group -> group.count() > 1 && !constraints.allowsMixedModels())
            .map(Demand.Group::shape)
            .toList();
    if (groups.isEmpty()
        || models.isEmpty()
        || (!charged && (gangs.isEmpty() || models.size() < 2))) {
      return List.of(demand);
    }
    List<Demand> variants = new ArrayList<>();
    for (String model : models) {
      variants.add(demand.narrowed(shape -> shape.onModel(model)));
    }
    boolean hasOneModel = gangs.size() == 1 ? groups.size() == 1 : demand.devicesClaimed() == 1;
    if (models.size() > 1 && !hasOneModel) {
      addCombinations(demand, gangs, models, variants);
    }
    return variants;
  }

  /**
   * Returns ways to narrow a demand that asks for memory alone, so that it takes the smallest MIG
   * instances that it can. They are to be tried in order, and before any other device.
   */
  public List<UnaryOperator<Demand>> smallestInstancesFirst(Demand demand) {
    if (inventory.instanceSizes().isEmpty()
        || demand.groups().stream()
            .flatMap(group -> group.shape().request().claims().stream())
            .noneMatch(claim -> claim.acceptsMig() && claim.namesMemory())) {
      return List.of();
    }
    return Lists.transform(
        inventory.instanceSizes(),
        bytes -> variant -> variant.narrowed(shape -> shape.onInstancesUpTo(bytes)));
  }

  /** Adds the variants in which each gang has a model of its own, and the other replicas any. */
  private static void addCombinations(
      Demand demand, List<Shape> gangs, List<String> models, List<Demand> variants) {
    int count = Math.min(MOST_COMBINATIONS, IntMath.saturatedPow(models.size(), gangs.size()));
    for (int number = 0; number < count; number++) {
      Map<Shape, String> chosen = new HashMap<>();
      int rest = number;
      for (Shape gang : gangs) {
        chosen.put(gang, models.get(rest % models.size()));
        rest /= models.size();
      }
      variants.add(
          demand.narrowed(
              shape -> chosen.containsKey(shape) ? shape.onModel(chosen.get(shape)) : shape));
    }
  }
}
