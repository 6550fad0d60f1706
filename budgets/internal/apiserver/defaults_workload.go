package apiserver

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	defaultRevisionHistory = 10
	defaultFileMode        = 0o644
)

func defaultWorkload(part any) {
	switch part := part.(type) {
	case *appsv1.DeploymentSpec:
		orPointer(&part.Replicas, 1)
		orPointer(&part.RevisionHistoryLimit, defaultRevisionHistory)
		orPointer(&part.ProgressDeadlineSeconds, 600)
		orValue(&part.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
		if part.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
			orPointer(&part.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
			orPointer(&part.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
			orPointer(&part.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
		}
	case *appsv1.DaemonSet:
		defaultDaemonSet(part)
	case *appsv1.StatefulSetSpec:
		defaultStatefulSet(part)
	case *appsv1.ReplicaSetSpec:
		orPointer(&part.Replicas, 1)
	case *corev1.ReplicationController:
		orPointer(&part.Spec.Replicas, 1)
		if part.Spec.Template != nil {
			orEntries(&part.Labels, part.Spec.Template.Labels)
			orEntries(&part.Spec.Selector, part.Spec.Template.Labels)
		}
	case *batchv1.Job:
		defaultJob(part)
	case *batchv1.CronJobSpec:
		orValue(&part.ConcurrencyPolicy, batchv1.AllowConcurrent)
		orPointer(&part.Suspend, false)
		orPointer(&part.SuccessfulJobsHistoryLimit, 3)
		orPointer(&part.FailedJobsHistoryLimit, 1)
	case *corev1.Pod:
		defaultPod(&part.Spec)
	}
}

// orEntries fills a map that is empty.
func orEntries(field *map[string]string, entries map[string]string) {
	if len(*field) == 0 {
		*field = maps.Clone(entries)
	}
}

func defaultDaemonSet(set *appsv1.DaemonSet) {
	setEntry(&set.Annotations, appsv1.DeprecatedTemplateGeneration, "1")
	orPointer(&set.Spec.RevisionHistoryLimit, defaultRevisionHistory)
	strategy := &set.Spec.UpdateStrategy
	orValue(&strategy.Type, appsv1.RollingUpdateDaemonSetStrategyType)
	if strategy.Type == appsv1.RollingUpdateDaemonSetStrategyType {
		orPointer(&strategy.RollingUpdate, appsv1.RollingUpdateDaemonSet{})
		orPointer(&strategy.RollingUpdate.MaxUnavailable, intstr.FromInt32(1))
		orPointer(&strategy.RollingUpdate.MaxSurge, intstr.FromInt32(0))
	}
}

func defaultStatefulSet(spec *appsv1.StatefulSetSpec) {
	orPointer(&spec.Replicas, 1)
	orPointer(&spec.RevisionHistoryLimit, defaultRevisionHistory)
	orValue(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	if spec.UpdateStrategy.Type == "" {
		spec.UpdateStrategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		orPointer(&spec.UpdateStrategy.RollingUpdate, appsv1.RollingUpdateStatefulSetStrategy{})
	}
	if spec.UpdateStrategy.RollingUpdate != nil {
		orPointer(&spec.UpdateStrategy.RollingUpdate.Partition, 0)
	}
	orPointer(&spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	orValue(&spec.PersistentVolumeClaimRetentionPolicy.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	orValue(&spec.PersistentVolumeClaimRetentionPolicy.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
}

func defaultJob(job *batchv1.Job) {
	spec := &job.Spec
	if spec.Parallelism == nil {
		orPointer(&spec.Completions, 1)
	}
	orPointer(&spec.Parallelism, 1)
	orPointer(&spec.BackoffLimit, 6)
	orPointer(&spec.CompletionMode, batchv1.NonIndexedCompletion)
	orPointer(&spec.Suspend, false)
	orPointer(&spec.ManualSelector, false)
	if spec.PodFailurePolicy != nil {
		orPointer(&spec.PodReplacementPolicy, batchv1.Failed)
	}
	orPointer(&spec.PodReplacementPolicy, batchv1.TerminatingOrFailed)
	// The server shares this map, so the labels that it later adds to the template show in both.
	if len(job.Labels) == 0 {
		job.Labels = spec.Template.Labels
	}
}

// defaultPod sets what a Pod gets and a pod template does not.
func defaultPod(spec *corev1.PodSpec) {
	orPointer(&spec.EnableServiceLinks, true)
	for _, containers := range [][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range containers {
			container := &containers[i]
			addMissing(&container.Resources.Requests, container.Resources.Limits)
			if spec.HostNetwork {
				for j := range container.Ports {
					orValue(&container.Ports[j].HostPort, container.Ports[j].ContainerPort)
				}
			}
		}
	}
}

func defaultPodPart(part any) {
	switch part := part.(type) {
	case *corev1.PodSpec:
		orValue(&part.DNSPolicy, corev1.DNSClusterFirst)
		orValue(&part.RestartPolicy, corev1.RestartPolicyAlways)
		orValue(&part.SchedulerName, corev1.DefaultSchedulerName)
		orPointer(&part.SecurityContext, corev1.PodSecurityContext{})
		orPointer(&part.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
		orValue(&part.ServiceAccountName, part.DeprecatedServiceAccount)
		part.DeprecatedServiceAccount = part.ServiceAccountName
	case *corev1.Container:
		orValue(&part.ImagePullPolicy, pullPolicy(part.Image))
		orValue(&part.TerminationMessagePath, corev1.TerminationMessagePathDefault)
		orValue(&part.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	case *corev1.ContainerPort:
		orValue(&part.Protocol, corev1.ProtocolTCP)
	case *corev1.Probe:
		orValue(&part.TimeoutSeconds, 1)
		orValue(&part.PeriodSeconds, 10)
		orValue(&part.SuccessThreshold, 1)
		orValue(&part.FailureThreshold, 3)
	case *corev1.HTTPGetAction:
		orValue(&part.Path, "/")
		orValue(&part.Scheme, corev1.URISchemeHTTP)
	case *corev1.GRPCAction:
		orPointer(&part.Service, "")
	case *corev1.ObjectFieldSelector:
		orValue(&part.APIVersion, "v1")
	}
}

// pullPolicy is Always for the tag "latest", which an image with no tag and no digest has too.
func pullPolicy(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	_, tag, tagged := strings.Cut(name[strings.LastIndex(name, "/")+1:], ":")
	if tag == "latest" || !tagged && !pinned {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultVolume(part any) {
	switch part := part.(type) {
	case *corev1.VolumeSource:
		orValue(part, corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	case *corev1.ConfigMapVolumeSource:
		orPointer(&part.DefaultMode, defaultFileMode)
	case *corev1.SecretVolumeSource:
		orPointer(&part.DefaultMode, defaultFileMode)
	case *corev1.DownwardAPIVolumeSource:
		orPointer(&part.DefaultMode, defaultFileMode)
	case *corev1.ProjectedVolumeSource:
		orPointer(&part.DefaultMode, defaultFileMode)
	case *corev1.ServiceAccountTokenProjection:
		orPointer(&part.ExpirationSeconds, 3600)
	case *corev1.HostPathVolumeSource:
		orPointer(&part.Type, corev1.HostPathUnset)
	case *corev1.ImageVolumeSource:
		orValue(&part.PullPolicy, pullPolicy(part.Reference))
	case *corev1.ISCSIVolumeSource:
		orValue(&part.ISCSIInterface, "default")
	case *corev1.RBDVolumeSource:
		orValue(&part.RBDPool, "rbd")
		orValue(&part.RadosUser, "admin")
		orValue(&part.Keyring, "/etc/ceph/keyring")
	case *corev1.AzureDiskVolumeSource:
		orPointer(&part.CachingMode, corev1.AzureDataDiskCachingReadWrite)
		orPointer(&part.Kind, corev1.AzureSharedBlobDisk)
		orPointer(&part.FSType, "ext4")
		orPointer(&part.ReadOnly, false)
	}
}
