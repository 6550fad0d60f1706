package apiserver

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"

	"github.com/kubeheft/kubeheft/budgets/internal/walk"
)

// setDefaults fills in what the API server fills in while it decodes. Its own
// defaulting lives in k8s.io/kubernetes, which cannot be imported; the
// conformance suite holds these functions against it.
func setDefaults(object runtime.Object) {
	switch object := object.(type) {
	case *apiextensionsv1.CustomResourceDefinition:
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(object)
	case *apiregistrationv1.APIService:
		apiregistrationv1.SetObjectDefaults_APIService(object)
	default:
		walk.Structs(object, func(part any, _ *walk.Path) {
			defaultWorkload(part)
			defaultPodPart(part)
			defaultVolume(part)
			defaultNetwork(part)
			defaultPolicy(part)
			defaultResource(part)
		})
	}
}

// orValue sets a field that has its zero value.
func orValue[T comparable](field *T, value T) {
	var zero T
	if *field == zero {
		*field = value
	}
}

// orPointer sets an optional field that is absent.
func orPointer[T any](field **T, value T) {
	if *field == nil {
		*field = new(value)
	}
}

// orItems fills a list that is empty.
func orItems[T any](field *[]T, items ...T) {
	if len(*field) == 0 {
		*field = items
	}
}

func defaultNetwork(part any) {
	switch part := part.(type) {
	case *corev1.ServiceSpec:
		defaultService(part)
	case *corev1.ServicePort:
		orValue(&part.Protocol, corev1.ProtocolTCP)
		if part.TargetPort.IntVal == 0 && part.TargetPort.StrVal == "" {
			part.TargetPort = intstr.FromInt32(part.Port)
		}
	case *corev1.EndpointPort:
		orValue(&part.Protocol, corev1.ProtocolTCP)
	case *discoveryv1.EndpointPort:
		orPointer(&part.Name, "")
		orPointer(&part.Protocol, corev1.ProtocolTCP)
	case *networkingv1.NetworkPolicyPort:
		orPointer(&part.Protocol, corev1.ProtocolTCP)
	case *networkingv1.NetworkPolicySpec:
		if len(part.PolicyTypes) == 0 {
			part.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
			if len(part.Egress) > 0 {
				part.PolicyTypes = append(part.PolicyTypes, networkingv1.PolicyTypeEgress)
			}
		}
	}
}

func defaultService(spec *corev1.ServiceSpec) {
	orValue(&spec.Type, corev1.ServiceTypeClusterIP)
	orValue(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		orPointer(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		orPointer(&spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		orPointer(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	} else {
		spec.SessionAffinityConfig = nil
	}
	if spec.Type == corev1.ServiceTypeExternalName {
		return
	}
	orPointer(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	if spec.Type != corev1.ServiceTypeClusterIP || len(spec.ExternalIPs) > 0 {
		orValue(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if spec.Type == corev1.ServiceTypeLoadBalancer {
		orPointer(&spec.AllocateLoadBalancerNodePorts, true)
	}
}

func defaultPolicy(part any) {
	switch part := part.(type) {
	case *rbacv1.RoleRef:
		orValue(&part.APIGroup, rbacv1.GroupName)
	case *rbacv1.Subject:
		if part.Kind != rbacv1.ServiceAccountKind {
			orValue(&part.APIGroup, rbacv1.GroupName)
		}
	case *admissionv1.ValidatingWebhook:
		orPointer(&part.FailurePolicy, admissionv1.Fail)
		orPointer(&part.TimeoutSeconds, 10)
		defaultMatch(&part.MatchPolicy, &part.NamespaceSelector, &part.ObjectSelector)
	case *admissionv1.MutatingWebhook:
		orPointer(&part.FailurePolicy, admissionv1.Fail)
		orPointer(&part.TimeoutSeconds, 10)
		orPointer(&part.ReinvocationPolicy, admissionv1.NeverReinvocationPolicy)
		defaultMatch(&part.MatchPolicy, &part.NamespaceSelector, &part.ObjectSelector)
	case *admissionv1.ValidatingAdmissionPolicySpec:
		orPointer(&part.FailurePolicy, admissionv1.Fail)
	case *admissionv1.MatchResources:
		defaultMatch(&part.MatchPolicy, &part.NamespaceSelector, &part.ObjectSelector)
	case *admissionv1.Rule:
		orPointer(&part.Scope, admissionv1.AllScopes)
	case *admissionv1.ServiceReference:
		orPointer(&part.Port, 443)
	}
}

func defaultMatch(policy **admissionv1.MatchPolicyType, namespaces, objects **metav1.LabelSelector) {
	orPointer(policy, admissionv1.Equivalent)
	orPointer(namespaces, metav1.LabelSelector{})
	orPointer(objects, metav1.LabelSelector{})
}

func defaultResource(part any) {
	switch part := part.(type) {
	case *corev1.Secret:
		orValue(&part.Type, corev1.SecretTypeOpaque)
		for key, value := range part.StringData {
			setEntry(&part.Data, key, []byte(value))
		}
		part.StringData = nil
	case *corev1.Namespace:
		setEntry(&part.Labels, corev1.LabelMetadataName, part.Name)
	case *corev1.PersistentVolumeSpec:
		orValue(&part.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		orPointer(&part.VolumeMode, corev1.PersistentVolumeFilesystem)
	case *corev1.PersistentVolumeClaimSpec:
		orPointer(&part.VolumeMode, corev1.PersistentVolumeFilesystem)
	case *corev1.PersistentVolumeClaimStatus:
		orValue(&part.Phase, corev1.ClaimPending)
	case *corev1.LimitRangeItem:
		if part.Type == corev1.LimitTypeContainer {
			addMissing(&part.Default, part.Max)
			addMissing(&part.DefaultRequest, part.Default)
			addMissing(&part.DefaultRequest, part.Min)
		}
	case *storagev1.StorageClass:
		orPointer(&part.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		orPointer(&part.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	case *storagev1.CSIDriverSpec:
		defaultCSIDriver(part)
	case *schedulingv1.PriorityClass:
		orPointer(&part.PreemptionPolicy, corev1.PreemptLowerPriority)
	case *autoscalingv1.HorizontalPodAutoscalerSpec:
		orPointer(&part.MinReplicas, 1)
	case *autoscalingv2.HorizontalPodAutoscalerSpec:
		defaultAutoscaler(part)
	}
}

func defaultCSIDriver(spec *storagev1.CSIDriverSpec) {
	orPointer(&spec.AttachRequired, true)
	orPointer(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
	for _, off := range []**bool{&spec.PodInfoOnMount, &spec.StorageCapacity, &spec.RequiresRepublish, &spec.SELinuxMount} {
		orPointer(off, false)
	}
	orItems(&spec.VolumeLifecycleModes, storagev1.VolumeLifecyclePersistent)
}

func defaultAutoscaler(spec *autoscalingv2.HorizontalPodAutoscalerSpec) {
	orPointer(&spec.MinReplicas, 1)
	orItems(&spec.Metrics, autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name:   corev1.ResourceCPU,
		Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(int32(80))},
	}})
	behavior := spec.Behavior
	if behavior == nil {
		return
	}
	double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
	orPointer(&behavior.ScaleUp, autoscalingv2.HPAScalingRules{})
	orPointer(&behavior.ScaleUp.StabilizationWindowSeconds, 0)
	orPointer(&behavior.ScaleUp.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	orItems(&behavior.ScaleUp.Policies, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, double)
	orPointer(&behavior.ScaleDown, autoscalingv2.HPAScalingRules{})
	orPointer(&behavior.ScaleDown.SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	orItems(&behavior.ScaleDown.Policies, double)
}

// setEntry sets a key in a map that may not exist yet.
func setEntry[M ~map[K]V, K comparable, V any](entries *M, key K, value V) {
	if *entries == nil {
		*entries = M{}
	}
	(*entries)[key] = value
}

// addMissing copies the entries of from that entries lacks.
func addMissing[M ~map[K]V, K comparable, V any](entries *M, from M) {
	for key, value := range from {
		if _, present := (*entries)[key]; !present {
			setEntry(entries, key, value)
		}
	}
}
