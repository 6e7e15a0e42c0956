package io.gpusched.kubernetes.rig;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.NamespaceBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.gpusched.kubernetes.KubernetesScheduler;
import io.gpusched.kubernetes.objects.Json;
import io.gpusched.kubernetes.objects.Kind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/**
 * An empty cluster and a namespace for one test, which plays the kubelet through it. A test fails
 * if anything was ever booked twice, or a pod ended that the test did not know of.
 */
public final class Cluster implements BeforeEachCallback, AfterEachCallback {
  /** For tests that wait for a lease to run out. */
  public static final Duration SHORT_LEASE = Duration.ofSeconds(9);

  /** For the rest, so that a loaded machine does not cost a replica its lease. */
  public static final Duration LONG_LEASE = Duration.ofMinutes(1);

  /** The change that gives a pod priority 100. */
  public static final String URGENT = "spec: {priorityClassName: urgent}";

  /** The change that gives a pod priority 100 and no right to preempt. */
  public static final String PATIENT = "spec: {priorityClassName: patient}";

  private static final String PRIORITIES =
      """
      apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: urgent}
      value: 100
      ---
      apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: patient}
      value: 100
      preemptionPolicy: Never
      """;
  private static final AtomicInteger TESTS = new AtomicInteger();
  private static final PatchContext MERGE = PatchContext.of(PatchType.JSON_MERGE);

  private final String namespace = "test-" + TESTS.incrementAndGet();
  private final Audit audit = new Audit();
  private final Set<String> expectedToEnd = new HashSet<>();
  private final List<AutoCloseable> cleanUp = new ArrayList<>();
  private ControlPlane plane;

  @Override
  public void beforeEach(ExtensionContext context) {
    ControlPlane.requireServers();
    plane =
        context
            .getRoot()
            .getStore(ExtensionContext.Namespace.GLOBAL)
            .getOrComputeIfAbsent(
                ControlPlane.class, type -> new ControlPlane(), ControlPlane.class);
    admin()
        .resource(
            new NamespaceBuilder().withNewMetadata().withName(namespace).endMetadata().build())
        .create();
    admin().resourceList(PRIORITIES).serverSideApply();
    String version =
        admin().pods().inNamespace(namespace).list().getMetadata().getResourceVersion();
    cleanUp.add(admin().pods().inNamespace(namespace).withResourceVersion(version).watch(audit));
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    if (plane == null) {
      return;
    }
    resumeApiServer();
    for (AutoCloseable step : Lists.reverse(cleanUp)) {
      step.close();
    }
    admin().batch().v1().jobs().inNamespace(namespace).delete();
    // A Job's pods go only when its controller has taken its finalizer off them.
    await("no pods left")
        .until(
            () -> {
              admin().pods().inNamespace(namespace).withGracePeriod(0).delete();
              return admin().pods().inNamespace(namespace).list().getItems().isEmpty();
            });
    admin().nodes().delete();
    expireLease();
    assertThat(audit.faults).as("booked twice").isEmpty();
    assertThat(audit.ended).as("pods that ended").isSubsetOf(expectedToEnd);
  }

  /** Returns a client that may do anything. */
  public KubernetesClient admin() {
    return plane.admin;
  }

  /** Returns the test's namespace. */
  public String namespace() {
    return namespace;
  }

  static KubernetesScheduler.Builder builder(Path kubeconfig) {
    return KubernetesScheduler.builder().kubeconfig(kubeconfig);
  }

  /** Starts a replica under the shipped role. */
  public KubernetesScheduler start() throws IOException {
    return start(builder -> builder);
  }

  /** Starts a replica under the shipped role, with some settings changed. */
  public KubernetesScheduler start(UnaryOperator<KubernetesScheduler.Builder> settings)
      throws IOException {
    KubernetesScheduler scheduler =
        settings.apply(builder(plane.schedulerKubeconfig).leaseDuration(LONG_LEASE)).start();
    cleanUp.add(scheduler);
    return scheduler;
  }

  /** Starts a replica in a process of its own. */
  public SchedulerProcess startProcess(Duration lease) throws IOException {
    SchedulerProcess process = new SchedulerProcess(plane.schedulerKubeconfig, lease);
    cleanUp.add(process::kill);
    return process;
  }

  /** Grants the shipped rights for HAMi until the test ends, and returns the plugin. */
  public DevicePlugin installHami() throws IOException {
    String manifest = Files.readString(ControlPlane.DEPLOY.resolve("rbac-hami.yaml"));
    admin().resourceList(manifest).create();
    cleanUp.add(() -> admin().resourceList(manifest).delete());
    return new DevicePlugin(this);
  }

  /**
   * Starts Kubernetes' own controllers of Jobs, volumes and resource claims. They run on after the
   * test.
   */
  public void startControllers() {
    plane.command("controllers");
  }

  /** Starts kube-scheduler until the test ends. */
  public void startKubeScheduler() {
    plane.command("scheduler");
    cleanUp.add(() -> plane.command("stop-scheduler"));
  }

  /** Adds a kind of a tool, in a form that takes any fields, unless the cluster has it. */
  public Kind define(String group, String version, String kind) {
    String plural = Ascii.toLowerCase(kind) + "s";
    admin()
        .resource(
            """
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: %3$s.%1$s}
    spec:
      group: %1$s
      scope: Namespaced
      names: {kind: %4$s, plural: %3$s}
      versions:
        - name: %2$s
          served: true
          storage: true
          schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
    """
                .formatted(group, version, plural, kind))
        .serverSideApply();
    await("the kind " + kind)
        .ignoreExceptions()
        .until(() -> admin().raw("/apis/%s/%s/%s".formatted(group, version, plural)) != null);
    return new Kind(group, version, kind, plural);
  }

  /** Creates an object of any kind from YAML, and deletes it when the test ends. */
  public void create(Kind kind, String yaml) {
    ObjectNode object = (ObjectNode) YAMLMapper.shared().readTree(yaml);
    object
        .put("apiVersion", (kind.group().isEmpty() ? "" : kind.group() + "/") + kind.version())
        .put("kind", kind.name());
    send("POST", pathOf(kind, ""), object.toString());
    cleanUp.add(() -> admin().raw("/" + pathOf(kind, Json.name(object)), "DELETE", null));
  }

  /** Merges YAML into an object. */
  public void change(Kind kind, String name, String yaml) {
    admin()
        .genericKubernetesResources(kind.group() + "/" + kind.version(), kind.name())
        .inNamespace(namespace())
        .withName(name)
        .patch(MERGE, json(yaml));
  }

  /** Returns an object as the API server has it now, or a missing node. */
  public JsonNode read(Kind kind, String name) {
    String json = admin().raw("/" + pathOf(kind, name));
    return json == null ? MissingNode.getInstance() : JsonMapper.shared().readTree(json);
  }

  private void send(String method, String path, String json) {
    requireNonNull(admin().raw("/" + path, method, json), path);
  }

  private String pathOf(Kind kind, String name) {
    boolean isGlobal =
        Set.of(
                Kind.NAMESPACE,
                Kind.VOLUME,
                Kind.STORAGE_CLASS,
                Kind.CSI_DRIVER,
                Kind.DEVICE_CLASS,
                Kind.SLICE)
            .contains(kind);
    return kind.path(isGlobal ? "" : namespace, name);
  }

  /**
   * Waits until there are this many pods that have not ended and whose names begin so, and returns
   * their names.
   */
  public List<String> awaitCreated(String prefix, int count) {
    return await(count + " pods " + prefix)
        .until(
            () ->
                pods().stream()
                    .filter(
                        pod ->
                            pod.getMetadata().getDeletionTimestamp() == null
                                && Set.of("Pending", "Running")
                                    .contains(pod.getStatus().getPhase()))
                    .map(pod -> pod.getMetadata().getName())
                    .filter(name -> name.startsWith(prefix))
                    .sorted()
                    .toList(),
            names -> names.size() == count);
  }

  /** Does what the kubelet does when a pod has ended badly, or has stopped after an eviction. */
  public void fail(String name) {
    setStatus(name, "status: {phase: Failed}");
  }

  /** Fails a pod as of a time long past, so that its Job replaces it with no back-off. */
  public void failLongAgo(String name) {
    setStatus(
        name,
        "status: {phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 1, finishedAt: '2020-01-01T00:00:00Z'}}}]}");
  }

  /** Spares the next replica the wait for a dead leader's lease. */
  public void expireLease() {
    admin().leases().inNamespace("kube-system").withName("gpu-sched").delete();
  }

  /** Freezes the API server. */
  public void pauseApiServer() {
    plane.command("pause");
  }

  /** Lets the API server go on. */
  public void resumeApiServer() {
    plane.command("resume");
  }

  /** Has the binding and eviction of stubborn pods refused: always, for-real, or null for never. */
  public void refuse(String when) {
    admin()
        .namespaces()
        .withName(namespace)
        .patch(MERGE, json("metadata: {labels: {refuse: " + when + "}}"));
    if (when != null) {
      String binding =
          json(
              "{apiVersion: v1, kind: Binding, metadata: {name: stubborn-probe}, target: {name: none}}");
      await("the policy")
          .untilAsserted(
              () ->
                  assertThatThrownBy(
                          () ->
                              requireNonNull(
                                  admin()
                                      .raw(
                                          "/api/v1/namespaces/"
                                              + namespace
                                              + "/pods/stubborn-probe/binding",
                                          "POST",
                                          binding)))
                      .hasMessageContaining("the test refuses"));
    }
  }

  /** Creates nodes, pods and whatever else, in this order. Pods that have a node start to run. */
  public void add(HasMetadata... objects) {
    for (HasMetadata object : objects) {
      if (object instanceof io.fabric8.kubernetes.api.model.Node node) {
        audit.gpus.put(
            node.getMetadata().getName(),
            Integer.valueOf(node.getStatus().getAllocatable().get("nvidia.com/gpu").getAmount()));
      }
      admin().resource(object).inNamespace(namespace).create();
      if (object instanceof Pod pod && pod.getSpec().getNodeName() != null) {
        run(pod.getMetadata().getName());
      }
    }
  }

  /** Creates an object from YAML, and then gives it the status that the YAML has. */
  public void add(String yaml) {
    add(admin().getKubernetesSerialization().<HasMetadata>unmarshal(yaml));
    giveStatus(yaml);
  }

  /** Gives an object the status that its YAML has, as its controller would. */
  public void giveStatus(String yaml) {
    HasMetadata object = admin().getKubernetesSerialization().unmarshal(yaml);
    admin().resource(object).inNamespace(namespace).subresource("status").patch(MERGE, json(yaml));
  }

  /** Merges YAML into a node. */
  public void changeNode(String name, String yaml) {
    if (yaml.startsWith("status")) {
      admin().nodes().withName(name).subresource("status").patch(MERGE, json(yaml));
    } else {
      admin().nodes().withName(name).patch(MERGE, json(yaml));
    }
  }

  /** Merges YAML into a pod. */
  public void changePod(String name, String yaml) {
    admin().pods().inNamespace(namespace).withName(name).patch(MERGE, json(yaml));
  }

  /** Does what the kubelet does when a pod has started. */
  public void run(String name) {
    setStatus(name, "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}");
  }

  /** Does what the kubelet does when a pod has ended well. */
  public void succeed(String name) {
    setStatus(name, "status: {phase: Succeeded}");
  }

  private void setStatus(String name, String yaml) {
    admin()
        .pods()
        .inNamespace(namespace)
        .withName(name)
        .subresource("status")
        .patch(PatchContext.of(PatchType.STRATEGIC_MERGE), json(yaml));
  }

  /** Removes pods at once, as the kubelet does when they have stopped. */
  public void remove(String... names) {
    for (String name : names) {
      expectedToEnd.add(name);
      admin().pods().inNamespace(namespace).withName(name).withGracePeriod(0).delete();
    }
  }

  /** Returns a pod as the API server has it now. */
  public Pod pod(String name) {
    return admin().pods().inNamespace(namespace).withName(name).require();
  }

  /** Returns a pod's node, or null. */
  public String nodeOf(String name) {
    return pod(name).getSpec().getNodeName();
  }

  /** Waits until a pod is bound, and returns its node. */
  public String awaitNode(String name) {
    return awaitPod(name, "bound", pod -> pod.getSpec().getNodeName() != null)
        .getSpec()
        .getNodeName();
  }

  /**
   * Returns a pod's node, "" if it is said to wait, or nothing if no scheduler has looked at it
   * yet.
   */
  public Optional<String> verdict(String name) {
    Optional<Pod> pod = Optional.ofNullable(audit.pods.get(name));
    return pod.map(seen -> seen.getSpec().getNodeName())
        .or(() -> pod.flatMap(Cluster::whyWaiting).map(why -> ""));
  }

  /** Waits until pods are bound, and returns their nodes. */
  public List<String> awaitNodes(String... names) {
    return Arrays.stream(names).map(this::awaitNode).toList();
  }

  /** Waits until a pod is said to wait, in words that contain these, and returns the words. */
  public String awaitWaiting(String name, String words) {
    Pod pod =
        awaitPod(
            name,
            "waiting for '" + words + "'",
            seen -> whyWaiting(seen).filter(why -> why.contains(words)).isPresent());
    return whyWaiting(pod).orElseThrow();
  }

  /** Waits until the scheduler has looked at these pods and left them pending. */
  public void awaitPending(String... names) {
    Arrays.stream(names).forEach(name -> awaitWaiting(name, ""));
  }

  private static Optional<String> whyWaiting(Pod pod) {
    return pod.getStatus().getConditions().stream()
        .filter(
            condition ->
                "Unschedulable".equals(condition.getReason())
                    && "False".equals(condition.getStatus()))
        .map(PodCondition::getMessage)
        .findFirst();
  }

  /** Waits until pods have been told to stop. */
  public void awaitEvicted(String... names) {
    for (String name : names) {
      expectedToEnd.add(name);
      awaitPod(name, "evicted", pod -> pod.getMetadata().getDeletionTimestamp() != null);
    }
  }

  /** Waits until a pod's nominated node is this, or null for none. */
  public void awaitNominated(String name, String node) {
    awaitPod(
        name,
        "nominated to " + node,
        pod -> Objects.equals(node, pod.getStatus().getNominatedNodeName()));
  }

  /** Waits until a pod passes a test. */
  public Pod awaitPod(String name, String what, Predicate<Pod> test) {
    return await(name + " " + what)
        .until(() -> audit.pods.get(name), pod -> pod != null && test.test(pod));
  }

  /** Returns the pods as the watch last showed them. */
  public List<Pod> pods() {
    return List.copyOf(audit.pods.values());
  }

  /** Returns the pods that have been told to stop so far. */
  public Set<String> ended() {
    return audit.ended;
  }

  /** Returns a pod's events, each as its reason and note. */
  public List<String> events(String name) {
    return admin()
        .v1()
        .events()
        .inNamespace(namespace)
        .withField("involvedObject.name", name)
        .list()
        .getItems()
        .stream()
        .map(event -> event.getReason() + ": " + event.getMessage())
        .toList();
  }

  /** Waits until a pod has an event with this reason and these words. */
  public void awaitEvent(String name, String reason, String words) {
    await("an event on " + name)
        .untilAsserted(
            () ->
                assertThat(events(name))
                    .anyMatch(event -> event.startsWith(reason + ": ") && event.contains(words)));
  }

  /** Returns a wait that is generous enough for a loaded machine. */
  public static ConditionFactory await(String what) {
    return Awaitility.await(what)
        .atMost(Duration.ofSeconds(Long.getLong("gpusched.kubernetes.patience", 180)))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(25));
  }

  private static String json(String yaml) {
    return YAMLMapper.shared().readTree(yaml).toString();
  }
}
