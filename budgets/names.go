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

	"github.com/kubeheft/kubeheft/budgets/internal/apiserver"
	"github.com/kubeheft/kubeheft/manifest"
)

const (
	// labelLength limits a DNS label, a label's value, and the part of a label's key after the slash.
	labelLength = 63
	// subdomainLength limits a DNS subdomain, which is what most objects' names are.
	subdomainLength = 253
	// portNameLength limits the name of a container's port, which is an IANA service name.
	portNameLength = 15
	// hashSuffixLength is what a controller appends to a name: a dash and a hash of up to ten characters.
	hashSuffixLength = 11
	// ReleaseNameLength limits a Helm release's name. It leaves charts ten characters for their own suffixes.
	ReleaseNameLength = manifest.ReleaseNameLength
)

// Name is a string whose length is limited.
type Name struct {
	// Field is the path of the field that holds Value, such as "metadata.name".
	Field string
	Value string
	Limit int
	// Derived is set when the API server accepts the name, but a controller fails on a longer name that it derives from
	// this one. It describes the derived name, as in "the name of its ReplicaSet".
	Derived string

	// suffixLength is the number of characters that a controller appends to make the derived name.
	suffixLength int
}

// ServerLimit returns the limit that the API server's error states, which includes a controller's suffix.
func (n Name) ServerLimit() int {
	return n.Limit + n.suffixLength
}

// nameLimitsByKind holds the kinds, as Kind.group, whose names have another limit than subdomainLength. A Limit of 0
// means no limit.
var nameLimitsByKind = map[string]Name{
	"Namespace": {Limit: labelLength},
	"Service":   {Limit: labelLength},
	// A Job's name becomes the value of its pods' job-name label.
	"Job.batch": {Limit: labelLength},
	// The API server leaves room for the scheduled time, which is appended to name each Job.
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

// OwnName returns the object's metadata.name with its limit. It reports false if the name has no limit, or is
// generated. It mirrors the function that Kubernetes validates each kind's names with, such as ValidateNamespaceName.
func OwnName(w *Write) (Name, bool) {
	name, hasOwnLimit := nameLimitsByKind[w.request.GroupVersionKind().GroupKind().String()]
	job, isJob := w.Outline().(*batchv1.Job)
	_, isDeployment := w.Outline().(*appsv1.Deployment)
	if !hasOwnLimit || isJob && *job.Spec.ManualSelector || isDeployment && truncatesReplicaSetNames(w.cluster) {
		name = Name{Limit: subdomainLength}
	}
	name.Field, name.Value = "metadata.name", w.request.GetName()
	if name.Derived != "" {
		name.suffixLength = hashSuffixLength
	}
	if len(name.Value) > name.ServerLimit() {
		// The API server refuses the name before any controller sees it.
		name.Derived = ""
	}
	return name, name.Limit > 0 && name.Value != ""
}

// truncatesReplicaSetNames reports whether the Deployment controller shortens a name to make room for the hash, as
// generateReplicaSetName in Kubernetes' pkg/controller/deployment does. An unknown version counts as a recent one.
func truncatesReplicaSetNames(cluster manifest.Cluster) bool {
	kubeVersion, err := version.ParseGeneric(cluster.KubeVersion)
	return err != nil || kubeVersion.AtLeast(version.MajorMinor(1, 34))
}

// LongNames lists the names, keys and label values in the object that exceed their limits, each value once. It leaves
// metadata.name to OwnName. It mirrors the length checks of IsDNS1123Label, IsDNS1123Subdomain, IsQualifiedName,
// IsValidLabelValue, IsValidPortName and IsConfigMapKey in k8s.io/apimachinery's pkg/util/validation.
func LongNames(w *Write) []Name {
	object := w.Outline()
	if custom, isCustom := object.(*unstructured.Unstructured); isCustom {
		object = &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{
			Namespace: custom.GetNamespace(), Labels: custom.GetLabels(), Annotations: custom.GetAnnotations(),
		}}
	}
	var checker nameChecker
	apiserver.WalkStructs(object, func(part any, path *apiserver.FieldPath) {
		checker.path = path
		checker.visitCommon(part)
		checker.visitPod(part)
		checker.visitNetwork(part)
	})
	return checker.tooLong
}

// nameChecker collects the strings that are too long during a walk over an object's structs.
type nameChecker struct {
	// path leads to the struct that is being visited.
	path    *apiserver.FieldPath
	tooLong []Name
	// seen holds the values in tooLong.
	seen map[string]bool
}

func (c *nameChecker) check(field, value string, limit int) {
	if len(value) <= limit || c.seen[value] {
		return
	}
	if c.seen == nil {
		c.seen = map[string]bool{}
	}
	c.seen[value] = true
	c.tooLong = append(c.tooLong, Name{Field: c.path.Field(field), Value: value, Limit: limit})
}

// checkKey checks the key of a label or an annotation, which has the form [prefix/]name.
func (c *nameChecker) checkKey(field, key string) {
	prefix, name, hasPrefix := strings.Cut(key, "/")
	if !hasPrefix {
		prefix, name = "", key
	}
	c.check(field, prefix, subdomainLength)
	c.check(field, name, labelLength)
}

func (c *nameChecker) checkLabels(field string, labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		c.checkKey(field, key)
		c.check(field+"["+key+"]", labels[key], labelLength)
	}
}

func (c *nameChecker) checkDataKeys(field string, keys []string) {
	for _, key := range keys {
		c.check(field, key, subdomainLength)
	}
}

func (c *nameChecker) checkPort(field string, port *intstr.IntOrString) {
	if port != nil {
		c.check(field, port.StrVal, portNameLength)
	}
}

func (c *nameChecker) visitCommon(part any) {
	switch part := part.(type) {
	case *metav1.ObjectMeta:
		// Only the object's own namespace counts. Kubernetes never reads a template's.
		if c.path.Field("namespace") == "metadata.namespace" {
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

func (c *nameChecker) visitPod(part any) {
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
		// This also covers a StatefulSet's volumeClaimTemplates, whose names become volume names.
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

func (c *nameChecker) visitNetwork(part any) {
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
