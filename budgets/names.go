package budgets

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubeheft/kubeheft/budgets/internal/walk"
	"github.com/kubeheft/kubeheft/manifest"
)

const (
	// A DNS label, and also a label's value and the last part of its key.
	labelLength     = 63
	subdomainLength = 253
	// A service name as IANA has it.
	portNameLength = 15
	// A controller appends a dash and a hash of up to ten characters.
	hashSuffixLength = 11
	// ReleaseNameLength leaves Helm's charts ten characters for their own suffixes.
	ReleaseNameLength = manifest.ReleaseNameLength
)

// Name is a string whose length is limited.
type Name struct {
	Field string
	Value string
	Limit int
	// Derived is set when the API server accepts the name, and a controller then
	// fails on a longer one that it makes from it. It says what that one is.
	Derived string

	// appended is what a controller adds to the name.
	appended int
}

// ServerLimit is the limit that the API server's error states.
func (n Name) ServerLimit() int {
	return n.Limit + n.appended
}

// nameLimits are the kinds whose names are not DNS subdomains. A limit of 0 is none.
var nameLimits = map[string]Name{
	"Namespace": {Limit: labelLength},
	"Service":   {Limit: labelLength},
	// It is the value of the job-name label.
	"Job.batch": {Limit: labelLength},
	// The server leaves room for the time that is appended to name each Job.
	"CronJob.batch":    {Limit: labelLength - hashSuffixLength},
	"StatefulSet.apps": {Limit: labelLength - hashSuffixLength, Derived: "the controller-revision-hash label of its pods"},
	"Deployment.apps":  {Limit: subdomainLength - hashSuffixLength, Derived: "the name of its ReplicaSet"},
	"DaemonSet.apps":   {Limit: subdomainLength - hashSuffixLength, Derived: "the name of its ControllerRevision"},

	"Role.rbac.authorization.k8s.io":                {},
	"RoleBinding.rbac.authorization.k8s.io":         {},
	"ClusterRole.rbac.authorization.k8s.io":         {},
	"ClusterRoleBinding.rbac.authorization.k8s.io":  {},
	"CertificateSigningRequest.certificates.k8s.io": {},
	"PodDisruptionBudget.policy":                    {},
	"APIService.apiregistration.k8s.io":             {},
	"Event":                                         {},
}

// OwnName is the object's name with its limit. It reports false if the name has none, or is generated.
func OwnName(w *Write) (Name, bool) {
	name, isSpecial := nameLimits[w.request.GroupVersionKind().GroupKind().String()]
	job, isJob := w.Decoded().(*batchv1.Job)
	_, isDeployment := w.Decoded().(*appsv1.Deployment)
	if !isSpecial || isJob && *job.Spec.ManualSelector || isDeployment && truncatesReplicaSets(w.cluster) {
		name = Name{Limit: subdomainLength}
	}
	name.Field, name.Value = "metadata.name", w.request.GetName()
	if name.Derived != "" {
		name.appended = hashSuffixLength
	}
	if len(name.Value) > name.ServerLimit() {
		// The API server refuses it before any controller sees it.
		name.Derived = ""
	}
	return name, name.Limit > 0 && name.Value != ""
}

// truncatesReplicaSets reports whether the Deployment controller shortens a name to make room for its hash.
func truncatesReplicaSets(cluster manifest.Cluster) bool {
	release, err := version.ParseGeneric(cluster.KubeVersion)
	return err != nil || release.AtLeast(version.MajorMinor(1, 34))
}

// LongNames lists the other names, label values and keys in the object that pass their limits, each once.
func LongNames(w *Write) []Name {
	object := w.Decoded()
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		object = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace: custom.GetNamespace(), Labels: custom.GetLabels(), Annotations: custom.GetAnnotations(),
		}}
	}
	var names nameCheck
	walk.Structs(object, func(part any, at *walk.Path) {
		names.at = at
		names.visitCommon(part)
		names.visitPod(part)
		names.visitNetwork(part)
	})
	return names.long
}

type nameCheck struct {
	at   *walk.Path
	long []Name
	seen map[string]bool
}

func (c *nameCheck) check(field, value string, limit int) {
	if len(value) <= limit || c.seen[value] {
		return
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[value] = true
	c.long = append(c.long, Name{Field: c.at.Field(field), Value: value, Limit: limit})
}

func (c *nameCheck) checkKey(field, key string) {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		prefix, name = "", key
	}
	c.check(field, prefix, subdomainLength)
	c.check(field, name, labelLength)
}

func (c *nameCheck) checkLabels(field string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		c.checkKey(field, key)
		c.check(field+"["+key+"]", labels[key], labelLength)
	}
}

func (c *nameCheck) checkDataKeys(field string, keys []string) {
	for _, key := range keys {
		c.check(field, key, subdomainLength)
	}
}

func (c *nameCheck) checkPort(field string, port *intstr.IntOrString) {
	if port != nil {
		c.check(field, port.StrVal, portNameLength)
	}
}

func (c *nameCheck) visitCommon(part any) {
	switch part := part.(type) {
	case *metav1.ObjectMeta:
		// A template's own namespace is never read.
		if c.at.Field("namespace") == "metadata.namespace" {
			c.check("namespace", part.Namespace, labelLength)
		}
		c.checkLabels("labels", part.Labels)
		for _, key := range slices.Sorted(maps.Keys(part.Annotations)) {
			c.checkKey("annotations", key)
		}
	case *metav1.LabelSelector:
		c.checkLabels("matchLabels", part.MatchLabels)
	case *metav1.LabelSelectorRequirement:
		c.checkKey("key", part.Key)
		for _, value := range part.Values {
			c.check("values", value, labelLength)
		}
	case *corev1.ConfigMap:
		c.checkDataKeys("data", slices.Sorted(maps.Keys(part.Data)))
		c.checkDataKeys("binaryData", slices.Sorted(maps.Keys(part.BinaryData)))
	case *corev1.Secret:
		c.checkDataKeys("data", slices.Sorted(maps.Keys(part.Data)))
	}
}

func (c *nameCheck) visitPod(part any) {
	switch part := part.(type) {
	case *corev1.PodSpec:
		c.checkLabels("nodeSelector", part.NodeSelector)
		c.check("hostname", part.Hostname, labelLength)
		c.check("subdomain", part.Subdomain, labelLength)
		c.check("serviceAccountName", part.ServiceAccountName, subdomainLength)
	case *corev1.Container:
		c.check("name", part.Name, labelLength)
	case *corev1.Volume:
		c.check("name", part.Name, labelLength)
	case *corev1.VolumeMount:
		// This also finds a StatefulSet's claim, whose name becomes a volume's.
		c.check("name", part.Name, labelLength)
	case *corev1.ContainerPort:
		c.check("name", part.Name, portNameLength)
	case *corev1.HTTPGetAction:
		c.checkPort("port", &part.Port)
	case *corev1.TCPSocketAction:
		c.checkPort("port", &part.Port)
	case *appsv1.StatefulSetSpec:
		c.check("serviceName", part.ServiceName, labelLength)
	}
}

func (c *nameCheck) visitNetwork(part any) {
	switch part := part.(type) {
	case *corev1.ServiceSpec:
		c.checkLabels("selector", part.Selector)
	case *corev1.ServicePort:
		c.check("name", part.Name, labelLength)
		c.checkPort("targetPort", &part.TargetPort)
	case *networkingv1.NetworkPolicyPort:
		c.checkPort("port", part.Port)
	case *networkingv1.IngressServiceBackend:
		c.check("name", part.Name, labelLength)
		c.check("port.name", part.Port.Name, portNameLength)
	}
}
