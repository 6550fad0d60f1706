//go:build conformance && linux

package conformance

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// quotaCases is the number of namespaces on each version of Kubernetes. The versions get different ones.
const quotaCases = 100

// quotaClasses are the cluster's classes. The verb says whether low is the default.
const quotaClasses = `
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: 1, globalDefault: %t}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: heavy}, handler: heavy, overhead: {podFixed: {cpu: 250m, memory: 64Mi}}}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/none,
 metadata: {name: standard, annotations: {storageclass.kubernetes.io/is-default-class: "true"}}}
`

// quotaOutcome is what the control plane has made of a case.
type quotaOutcome struct {
	// refusal is the first error, and is nil if all objects got their pods and claims.
	refusal error
	// quotas have their status from the moment at which all objects existed.
	quotas       []corev1.ResourceQuota
	pods, claims int
	// lastRefusal is that of the case's Job, update or scaling.
	lastRefusal error
}

// TestQuotas creates each case's objects one by one in a namespace of its own, and lets the real controllers make the pods and claims.
func TestQuotas(t *testing.T) {
	forEachVersion(t, controlPlaneOptions{}, func(t *testing.T, p *controlPlane) {
		version := slices.Index(minorVersions, p.minor)
		classes := "---" + fmt.Sprintf(quotaClasses, version == 0)
		must(p.kubectl(t, "create", "-f", writeFile(t, p.dir, "classes.yaml", classes)))(t)
		for i := range quotaNodes {
			p.createNode(t, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("node", i)}})
		}
		flags := append(p.startQuotaProxy(t), "--secure-port=0", "--leader-elect=false", "--kube-api-qps=1000", "--kube-api-burst=1000",
			"--controllers=deployment,replicaset,statefulset,daemonset,job,resourcequota,ephemeral-volume,root-ca-cert-publisher")
		p.startServer(t, toolPath("kubernetes-"+p.minor, "kube-controller-manager"), flags...)

		cases, outcomes := make([]*quotaCase, quotaCases), make([]quotaOutcome, quotaCases)
		for i := range cases {
			cases[i] = newQuotaCase(rand.New(rand.NewPCG(*seed, uint64(version*quotaCases+i))), p.newNamespace(t))
		}
		forEachCase := func(step func(*quotaCase, *quotaOutcome) error) {
			var group errgroup.Group
			group.SetLimit(20)
			for i, c := range cases {
				group.Go(func() error { return step(c, &outcomes[i]) })
			}
			must(0, group.Wait())(t)
		}
		driver := quotaDriver{t, p}
		forEachCase(driver.deploy)
		snapshot := must(p.run(t, kubeheft, "cluster", "import"))(t)
		forEachCase(driver.takeLastStep)

		whole, partial := newQuotaRepo(t), newQuotaRepo(t)
		writeFile(t, whole.dir, "classes/classes.yaml", classes)
		whole.apps = append(whole.apps, map[string]string{"path": "classes", "cluster": "c"})
		writeFile(t, partial.dir, "snapshot.json", string(snapshot))
		for _, c := range cases {
			whole.add(t, c.namespace+"-limits", c.limits())
			whole.add(t, c.namespace, c.written())
			partial.add(t, c.namespace, c.written()[:1])
		}
		ofWhole := whole.check(t, map[string]any{"kubeVersion": p.minor + ".0", "nodes": []any{map[string]int{"count": quotaNodes}}})
		ofPartial := partial.check(t, map[string]any{"snapshot": "snapshot.json"})
		seen := map[string]int{}
		for i, c := range cases {
			seen[c.compare(t, &outcomes[i], c.ownResults(ofWhole), c.ownResults(ofPartial))]++
		}
		t.Log(seen)
		for _, kind := range []string{"resource-quota", "limit-range", "no headroom", "fits"} {
			if seen[kind] < quotaCases/20 {
				t.Errorf("too few cases end in %q: %v", kind, seen)
			}
		}
	})
}

func (c *quotaCase) limits() (all []metav1.Object) {
	for _, r := range c.limitRanges {
		all = append(all, r)
	}
	for _, q := range c.quotas {
		all = append(all, q)
	}
	return all
}

func (c *quotaCase) written() (all []metav1.Object) {
	for _, o := range c.objects {
		all = append(all, o.Object)
	}
	if c.job != nil {
		all = append(all, c.job.Object)
	}
	return all
}

// quotaResult is a result with its message, which names the quota and the resource of a total.
type quotaResult struct {
	result
	Message string
}

func (c *quotaCase) ownResults(all []quotaResult) []quotaResult {
	return slices.DeleteFunc(slices.Clone(all), func(r quotaResult) bool {
		return r.Object.Namespace != c.namespace || r.Rule != "resource-quota" && r.Rule != "limit-range"
	})
}

// compare returns the kind of the outcome. ofPartial are the results for the first object alone, beside a snapshot that has them all.
func (c *quotaCase) compare(t *testing.T, outcome *quotaOutcome, ofWhole, ofPartial []quotaResult) string {
	t.Helper()
	subject := c.namespace + " " + string(must(json.Marshal(slices.Concat(c.limits(), c.written())))(t))
	compareVerdict := func(actualErr error, includes func(quotaResult) bool) string {
		rule, predictedError := "resource-quota", ""
		// The cluster gives one error, and kubeheft lists every reason.
		for _, r := range ofWhole {
			if includes(r) && (predictedError == "" || actualErr != nil && strings.Contains(actualErr.Error(), r.ClusterError)) {
				rule, predictedError = r.Rule, must(r.ClusterError, errorIf(r.ClusterError == "", "%+v quotes no error", r))(t)
			}
		}
		// A case can break both rules, and which error the cluster gives first then varies. The table's counts must not.
		countedUnder := rule
		if first := slices.IndexFunc(ofWhole, includes); first >= 0 {
			countedUnder = ofWhole[first].Rule
		}
		accuracy.compareVerdict(t, countedUnder, subject, predictedError, actualErr)
		return rule
	}
	rule := compareVerdict(outcome.refusal, func(r quotaResult) bool { return r.Severity == "error" && r.Object.Kind != "Job" })
	if outcome.refusal != nil {
		return rule
	}
	if len(c.limitRanges) > 0 {
		accuracy.countVerdict("limit-range")
	}
	c.compareTotals(t, outcome, ofWhole, subject, true)
	c.compareTotals(t, outcome, ofPartial, subject+" with a snapshot", false)
	compareVerdict(outcome.lastRefusal, func(r quotaResult) bool {
		return r.Severity != "ok" && r.Object.Name == "last" && (r.Phase == "upgrade") == (c.rolled != nil)
	})
	if outcome.lastRefusal != nil {
		return "no headroom"
	}
	return "fits"
}

func errorIf(condition bool, format string, args ...any) error {
	if condition {
		return fmt.Errorf(format, args...)
	}
	return nil
}

// compareTotals compares kubeheft's totals with each quota's status. With isComplete, a total that kubeheft leaves out must be empty.
func (c *quotaCase) compareTotals(t *testing.T, outcome *quotaOutcome, found []quotaResult, subject string, isComplete bool) {
	t.Helper()
	for _, q := range outcome.quotas {
		for name, used := range q.Status.Used {
			actual, total := used.Value(), fmt.Sprintf("The %s under the quota %s/%s:", name, c.namespace, q.Name)
			if strings.HasSuffix(string(name), "cpu") {
				actual = used.MilliValue()
			}
			i := slices.IndexFunc(found, func(r quotaResult) bool { return strings.HasPrefix(r.Message, total) })
			// kubeheft has no total for only what every namespace has.
			isOnlyGiven := actual == 1 && (name == corev1.ResourceConfigMaps || name == "count/serviceaccounts")
			if i >= 0 {
				accuracy.compareFigure(t, "resource-quota", total+" "+subject, found[i].Used, actual)
			} else if isComplete && actual > 0 && !isOnlyGiven {
				t.Errorf("%s it is %d, and kubeheft has no such total: %s", total, actual, subject)
			}
		}
	}
}

// quotaRepo is a repository whose apps share one cluster.
type quotaRepo struct {
	dir  string
	apps []map[string]string
}

func newQuotaRepo(t *testing.T) *quotaRepo {
	t.Helper()
	return &quotaRepo{dir: t.TempDir()}
}

func (r *quotaRepo) add(t *testing.T, name string, objects []metav1.Object) {
	t.Helper()
	writeFile(t, r.dir, name+"/objects.json", string(must(json.Marshal(map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))(t)))
	r.apps = append(r.apps, map[string]string{"path": name, "cluster": "c"})
}

func (r *quotaRepo) check(t *testing.T, cluster map[string]any) []quotaResult {
	t.Helper()
	writeFile(t, r.dir, ".kubeheft.yaml", string(must(json.Marshal(map[string]any{"clusters": map[string]any{"c": cluster}, "apps": r.apps}))(t)))
	output := must(runIsolated(t, nil, kubeheft, "check", r.dir, "--deployer", "kubectl-ssa", "--format", "json", "--all", "--fail-on", "never", "--verdicts-only"))(t)
	var report struct{ Results []quotaResult }
	must(0, json.Unmarshal(output, &report))(t)
	return report.Results
}

// quotaDriver plays the cases. Its methods run in many goroutines, so they return errors and do not stop the test.
type quotaDriver struct {
	t *testing.T
	*controlPlane
}

func (d quotaDriver) create(object metav1.Object) error {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return err
	}
	request := &unstructured.Unstructured{Object: content}
	resource, _ := meta.UnsafeGuessKindToResource(request.GroupVersionKind())
	_, err = d.dynamic.Resource(resource).Namespace(object.GetNamespace()).Create(d.t.Context(), request, metav1.CreateOptions{})
	return err
}

// await polls until the condition holds or gives an error.
func await(what string, condition func() (bool, error)) (err error) {
	isDone := eventually(waitTimeout, func() (holds bool) {
		time.Sleep(200 * time.Millisecond)
		holds, err = condition()
		return holds || err != nil
	})
	return errors.Join(err, errorIf(!isDone, "%s did not come", what))
}

func (d quotaDriver) deploy(c *quotaCase, outcome *quotaOutcome) error {
	ctx, core := d.t.Context(), d.client.CoreV1()
	readQuotas := func() (bool, error) {
		list, err := core.ResourceQuotas(c.namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		outcome.quotas = list.Items
		return !slices.ContainsFunc(list.Items, func(q corev1.ResourceQuota) bool { return len(q.Status.Used) < len(q.Spec.Hard) }), nil
	}
	err := await("the root certificate of "+c.namespace, func() (bool, error) {
		list, err := core.ConfigMaps(c.namespace).List(ctx, metav1.ListOptions{})
		return err == nil && len(list.Items) > 0, err
	})
	for _, object := range c.limits() {
		err = errors.Join(err, d.create(object))
	}
	if err = errors.Join(err, await("the status of the quotas in "+c.namespace, readQuotas)); err != nil {
		return err
	}
	// The admission plugins read quotas and LimitRanges from a cache, and nothing shows when that has caught up.
	time.Sleep(time.Second)
	for _, o := range c.objects {
		if outcome.refusal, err = d.createWithPods(c, outcome, o); outcome.refusal != nil || err != nil {
			return err
		}
	}
	_, err = readQuotas()
	return err
}

func (d quotaDriver) createWithPods(c *quotaCase, outcome *quotaOutcome, o quotaObject) (refusal, err error) {
	if _, isClaim := o.Object.(*corev1.PersistentVolumeClaim); isClaim {
		outcome.claims++
	}
	if refusal = d.create(o.Object); refusal != nil || o.pods == 0 {
		return refusal, nil
	}
	outcome.pods, outcome.claims = outcome.pods+o.pods, outcome.claims+o.claims
	return d.awaitPods(c, outcome)
}

// awaitPods waits until the namespace has the outcome's number of pods and claims, or until a controller reports that one is refused.
func (d quotaDriver) awaitPods(c *quotaCase, outcome *quotaOutcome) (refusal, err error) {
	ctx, core := d.t.Context(), d.client.CoreV1()
	err = await("the pods of "+c.namespace, func() (bool, error) {
		pods, podsErr := core.Pods(c.namespace).List(ctx, metav1.ListOptions{})
		claims, claimsErr := core.PersistentVolumeClaims(c.namespace).List(ctx, metav1.ListOptions{})
		if err := errors.Join(podsErr, claimsErr); err != nil || len(pods.Items) == outcome.pods && len(claims.Items) == outcome.claims {
			return true, err
		}
		events, err := core.Events(c.namespace).List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
		if err != nil {
			return false, err
		}
		for _, event := range events.Items {
			if strings.Contains(event.Message, "is forbidden") || strings.Contains(event.Message, "is invalid") {
				refusal = errors.Join(refusal, errors.New(event.Message))
			}
		}
		return refusal != nil, nil
	})
	return refusal, err
}

// takeLastStep creates the case's Job, starts its update, or scales as its autoscaler would. No pod ever becomes ready, so an update stops at its surge.
func (d quotaDriver) takeLastStep(c *quotaCase, outcome *quotaOutcome) (err error) {
	if outcome.refusal != nil {
		return nil //nolint:nilerr // A refusal is an outcome of the case, and no failure of the test.
	}
	if c.job != nil {
		outcome.lastRefusal, err = d.createWithPods(c, outcome, *c.job)
		return err
	}
	changed := cmp.Or(c.rolled, c.scaled).DeepCopy()
	if replicas := int(*changed.Spec.Replicas); c.rolled != nil {
		surge, _ := intstr.GetScaledValueFromIntOrPercent(changed.Spec.Strategy.RollingUpdate.MaxSurge, replicas, true)
		changed.Spec.Template.Spec.Containers[0].Image, outcome.pods = "next", outcome.pods+min(surge, replicas)
	} else {
		*changed.Spec.Replicas, outcome.pods = int32(replicas+scaledBy), outcome.pods+scaledBy
	}
	if _, err = d.client.AppsV1().Deployments(c.namespace).Update(d.t.Context(), changed, metav1.UpdateOptions{}); err == nil {
		outcome.lastRefusal, err = d.awaitPods(c, outcome)
	}
	return err
}
