package apiserver

import (
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Stand-ins, of the right length, for what the cluster chooses.
const (
	someUID types.UID = "00000000-0000-4000-8000-000000000000"
	// SomeClusterIP has 14 characters, the longest that the usual 10.96.0.0/12 gives.
	SomeClusterIP = "10.100.200.100"
	someNodePort  = 30000
	// SomeSuffix is what the server appends to a generateName.
	SomeSuffix = "abcde"
)

var someTime = metav1.NewTime(time.Date(2026, time.January, 2, 15, 4, 5, 0, time.UTC))

// prepareForCreate adds what the server's registry and its default admission
// plugins add to a new object. None of it is listed in managedFields.
func prepareForCreate(object metav1.Object) {
	if object.GetName() == "" {
		object.SetName(object.GetGenerateName() + SomeSuffix)
	}
	object.SetUID(someUID)
	object.SetCreationTimestamp(someTime)
	object.SetGeneration(1)
	object.SetResourceVersion("")
	object.SetSelfLink("")

	switch object := object.(type) {
	case *corev1.Service:
		allocate(&object.Spec)
	case *corev1.Pod:
		admitPod(object)
	case *batchv1.Job:
		generateSelector(object)
	case *corev1.Namespace:
		object.Spec.Finalizers = []corev1.FinalizerName{corev1.FinalizerKubernetes}
		object.Status.Phase = corev1.NamespaceActive
	case *corev1.PersistentVolumeClaim:
		object.Finalizers = append(object.Finalizers, "kubernetes.io/pvc-protection")
		object.Status.Phase = ""
	case *corev1.PersistentVolume:
		object.Finalizers = append(object.Finalizers, "kubernetes.io/pv-protection")
		object.Status = corev1.PersistentVolumeStatus{Phase: corev1.VolumePending, LastPhaseTransitionTime: &someTime}
	case *apiextensionsv1.CustomResourceDefinition:
		for _, version := range object.Spec.Versions {
			if version.Storage {
				object.Status.StoredVersions = []string{version.Name}
			}
		}
	}
}

// AllocatesNodePorts reports whether the server picks a NodePort for each port that names none.
func AllocatesNodePorts(spec *corev1.ServiceSpec) bool {
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		return spec.AllocateLoadBalancerNodePorts == nil || *spec.AllocateLoadBalancerNodePorts
	}
	return spec.Type == corev1.ServiceTypeNodePort
}

func allocate(spec *corev1.ServiceSpec) {
	if spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	orValue(&spec.ClusterIP, SomeClusterIP)
	orPointer(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	orItems(&spec.ClusterIPs, spec.ClusterIP)
	orItems(&spec.IPFamilies, corev1.IPv4Protocol)
	if AllocatesNodePorts(spec) {
		for i := range spec.Ports {
			orValue(&spec.Ports[i].NodePort, someNodePort)
		}
	}
}

func generateSelector(job *batchv1.Job) {
	if job.Spec.ManualSelector != nil && *job.Spec.ManualSelector {
		return
	}
	addMissing(&job.Spec.Template.Labels, map[string]string{
		"job-name":                 job.Name,
		"controller-uid":           string(someUID),
		batchv1.JobNameLabel:       job.Name,
		batchv1.ControllerUidLabel: string(someUID),
	})
	orPointer(&job.Spec.Selector, metav1.LabelSelector{})
	setEntry(&job.Spec.Selector.MatchLabels, batchv1.ControllerUidLabel, string(someUID))
}

// admitPod stands for the Priority, DefaultTolerationSeconds and ServiceAccount plugins.
func admitPod(pod *corev1.Pod) {
	pod.Status = corev1.PodStatus{Phase: corev1.PodPending, QOSClass: corev1.PodQOSBurstable}
	spec := &pod.Spec
	orPointer(&spec.Priority, 0)
	orPointer(&spec.PreemptionPolicy, corev1.PreemptLowerPriority)
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		tolerated := slices.ContainsFunc(spec.Tolerations, func(t corev1.Toleration) bool {
			return (t.Key == taint || t.Key == "") && (t.Effect == corev1.TaintEffectNoExecute || t.Effect == "")
		})
		if !tolerated {
			spec.Tolerations = append(spec.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(int64(300)),
			})
		}
	}
	orValue(&spec.ServiceAccountName, "default")
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	if spec.AutomountServiceAccountToken == nil || *spec.AutomountServiceAccountToken {
		mountToken(spec)
	}
}

func mountToken(spec *corev1.PodSpec) {
	const volume = "kube-api-access-" + SomeSuffix
	spec.Volumes = append(spec.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{
		Projected: &corev1.ProjectedVolumeSource{
			DefaultMode: new(int32(defaultFileMode)),
			Sources: []corev1.VolumeProjection{
				{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
				{ConfigMap: &corev1.ConfigMapProjection{
					LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"},
					Items:                []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
				}},
				{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
					{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}},
				}}},
			},
		},
	}})
	mount := corev1.VolumeMount{Name: volume, ReadOnly: true, MountPath: "/var/run/secrets/kubernetes.io/serviceaccount"}
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			containers[i].VolumeMounts = append(containers[i].VolumeMounts, mount)
		}
	}
}
