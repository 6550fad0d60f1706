package schedule

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kubeheft/kubeheft/internal/nodes/snapshot"
	"github.com/kubeheft/kubeheft/manifest"
)

// bin is a node, as the exhaustive search sees it.
type bin struct {
	cpu, memory int64
	zone        string
	portTaken   bool
}

// item is one pod, as the exhaustive search sees it.
type item struct {
	cpu, memory int64
	zones       []string
	needsPort   bool
	// onlyBin is the index of the bin that a DaemonSet's pod must go to. It is -1 for other pods.
	onlyBin int
}

// canPack reports whether the items fit in the bins, by trying every placement.
func canPack(bins []bin, items []item) bool {
	if len(items) == 0 {
		return true
	}
	it := items[0]
	for i, b := range bins {
		if it.onlyBin >= 0 && it.onlyBin != i || !slices.Contains(it.zones, b.zone) || it.cpu > b.cpu || it.memory > b.memory || it.needsPort && b.portTaken {
			continue
		}
		bins[i] = bin{b.cpu - it.cpu, b.memory - it.memory, b.zone, b.portTaken || it.needsPort}
		fits := canPack(bins, items[1:])
		bins[i] = b
		if fits {
			return true
		}
	}
	return false
}

func resourceList(cpu, memory int64) corev1.ResourceList {
	return corev1.ResourceList{"cpu": *resource.NewQuantity(cpu, resource.DecimalSI), "memory": *resource.NewQuantity(memory, resource.BinarySI)}
}

func (it item) template() corev1.PodTemplateSpec {
	container := corev1.Container{Resources: corev1.ResourceRequirements{Requests: resourceList(it.cpu, it.memory)}}
	if it.needsPort {
		container.Ports = []corev1.ContainerPort{{HostPort: 80}}
	}
	term := corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: "zone", Operator: corev1.NodeSelectorOpIn, Values: it.zones}}}
	return corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{container}, Affinity: &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}}}
}

// randomProblem returns one random cluster with workloads, both as bins and items and as this package's input.
func randomProblem(random *rand.Rand) (bins []bin, items []item, pools []Pool, workloads []*Workload) {
	zones := []string{"a", "b", "c"}
	for i := range 2 + random.IntN(3) {
		b := bin{cpu: 4 + random.Int64N(6), memory: 4 + random.Int64N(6), zone: zones[random.IntN(3)]}
		bins = append(bins, b)
		pools = append(pools, Pool{Count: 1, Node: snapshot.Node{Name: fmt.Sprint("n", i), Allocatable: resourceList(b.cpu, b.memory), Labels: map[string]string{"zone": b.zone}}})
	}
	for i := range 2 + random.IntN(3) {
		it := item{cpu: random.Int64N(5), memory: random.Int64N(6), needsPort: random.IntN(4) == 0, onlyBin: -1}
		it.zones = append([]string{bins[random.IntN(len(bins))].zone}, zones[:random.IntN(4)]...)
		ref := manifest.Ref{Kind: "Workload", Name: fmt.Sprint("w", i)}
		if random.IntN(6) > 0 {
			replicas := 1 + random.Int32N(2)
			items = append(items, slices.Repeat([]item{it}, int(replicas))...)
			workloads = append(workloads, NewWorkload(ref, &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: &replicas, Template: it.template()}}, new(it.template())))
			continue
		}
		for it.onlyBin = 0; it.onlyBin < len(bins); it.onlyBin++ {
			if slices.Contains(it.zones, bins[it.onlyBin].zone) {
				items = append(items, it)
			}
		}
		workloads = append(workloads, NewWorkload(ref, &appsv1.DaemonSet{Spec: appsv1.DaemonSetSpec{Template: it.template()}}, new(it.template())))
	}
	return bins, items, pools, workloads
}

// A shortage without an Uncertainty must mean that no placement exists, and no shortage must mean that one does.
func TestVerdictsHoldAgainstExhaustiveSearch(t *testing.T) {
	const cases = 5000
	random := rand.New(rand.NewPCG(1, 2))
	var fitting, failingAlone, failingTogether, unproven int
	for i := range cases {
		bins, items, pools, workloads := randomProblem(random)
		fits := canPack(bins, items)
		shortages, _ := NewCluster(nil, pools).Plan(t.Context(), workloads, nil, "").CheckCapacity()
		certain := slices.IndexFunc(shortages, func(f Finding) bool { return f.Uncertainty == "" })
		switch {
		case certain >= 0 && fits:
			t.Errorf("case %d fits, and is told: %s\n%+v\n%+v", i, shortages[certain].Summary, bins, items)
		case len(shortages) == 0 && !fits:
			t.Errorf("case %d does not fit, and passes\n%+v\n%+v", i, bins, items)
		case len(shortages) == 0:
			fitting++
		case certain < 0:
			unproven++
		case len(shortages[certain].involved) > 1:
			failingTogether++
		default:
			failingAlone++
		}
	}
	t.Logf("%d fit, %d fail alone, %d fail together, %d are left open", fitting, failingAlone, failingTogether, unproven)
	if min(fitting, failingAlone, failingTogether) < cases/20 || unproven == 0 || unproven > cases/10 {
		t.Error("the cases do not reach every outcome, or too many are left open")
	}
}
