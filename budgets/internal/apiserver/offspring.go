package apiserver

import (
	"cmp"
	"encoding/json"
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Stand-ins for what controllers append to names.
const (
	someHash     = "0123456789"
	someSchedule = "29450000"
)

// Child is an object that a controller creates for a workload.
type Child struct {
	GVK  schema.GroupVersionKind
	Name string
	// Key and Value are the sizes in the last attempt to create it, which is the one that must fit.
	Key, Value int64
}

// Offspring sizes what the controllers create for the object, once it is
// stored with the given last-applied annotation, which may be empty.
func (o *Object) Offspring(lastApplied string) ([]Child, error) {
	var children []Child
	for owners := []resource{o.stored}; len(owners) > 0; owners = owners[1:] {
		made, err := madeFor(owners[0], lastApplied)
		if err != nil {
			return nil, err
		}
		for _, child := range made {
			sized, err := create(child)
			if err != nil {
				return nil, err
			}
			children, owners = append(children, sized), append(owners, child)
		}
	}
	return children, nil
}

// create turns child into what is stored, and sizes that.
func create(child resource) (Child, error) {
	setDefaults(child)
	gvk := child.GetObjectKind().GroupVersionKind()
	// Only a Job's create has no retry without managedFields, so the others' need not be worked out.
	var managed []metav1.ManagedFieldsEntry
	if job, isJob := child.(*batchv1.Job); isJob {
		fields, err := createdFields(builtinTypes(), &batchv1.Job{TypeMeta: job.TypeMeta}, job)
		if err != nil {
			return Child{}, err
		}
		if managed, err = managedFieldsOf(fields, job.APIVersion, Write{Manager: "kube-controller-manager"}); err != nil {
			return Child{}, err
		}
	}
	prepareForCreate(child)
	stored, err := store(KindOf(gvk, nil), child, managed)
	return Child{GVK: gvk, Name: child.GetName(), Key: stored.Key, Value: cmp.Or(stored.Bare, stored.Value)}, err
}

// madeFor follows the controllers in Kubernetes' pkg/controller.
func madeFor(owner resource, lastApplied string) ([]resource, error) {
	switch owner := owner.(type) {
	case *appsv1.Deployment:
		return []resource{replicaSetOf(owner)}, nil
	case *appsv1.ReplicaSet:
		return []resource{podOf(owner, &owner.Spec.Template)}, nil
	case *corev1.ReplicationController:
		if owner.Spec.Template != nil {
			return []resource{podOf(owner, owner.Spec.Template)}, nil
		}
	case *appsv1.StatefulSet:
		revision, err := revisionOf(owner, &owner.Spec.Template, lastApplied)
		return []resource{revision, statefulPodOf(owner)}, err
	case *appsv1.DaemonSet:
		revision, err := revisionOf(owner, &owner.Spec.Template, lastApplied)
		return []resource{revision, daemonPodOf(owner)}, err
	case *batchv1.CronJob:
		return []resource{jobOf(owner)}, nil
	case *batchv1.Job:
		pod := podOf(owner, &owner.Spec.Template)
		pod.Finalizers = append(pod.Finalizers, batchv1.JobTrackingFinalizer)
		return []resource{pod}, nil
	}
	return nil, nil
}

func childMeta(owner resource, suffix string, labels, annotations map[string]string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Name:            owner.GetName() + "-" + suffix,
		Namespace:       owner.GetNamespace(),
		Labels:          maps.Clone(labels),
		Annotations:     maps.Clone(annotations),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, owner.GetObjectKind().GroupVersionKind())},
	}
}

func replicaSetOf(deployment *appsv1.Deployment) *appsv1.ReplicaSet {
	spec := deployment.Spec.DeepCopy()
	orPointer(&spec.Selector, metav1.LabelSelector{})
	setEntry(&spec.Selector.MatchLabels, appsv1.DefaultDeploymentUniqueLabelKey, someHash)
	setEntry(&spec.Template.Labels, appsv1.DefaultDeploymentUniqueLabelKey, someHash)
	set := &appsv1.ReplicaSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ReplicaSet"},
		ObjectMeta: childMeta(deployment, someHash, spec.Template.Labels, deployment.Annotations),
		Spec:       appsv1.ReplicaSetSpec{Replicas: spec.Replicas, Selector: spec.Selector, Template: spec.Template},
	}
	delete(set.Annotations, corev1.LastAppliedConfigAnnotation)
	for _, name := range []string{"desired-replicas", "max-replicas", "revision"} {
		setEntry(&set.Annotations, "deployment.kubernetes.io/"+name, "1")
	}
	return set
}

// revisionOf holds the template as a JSON patch, which is larger than its
// protobuf, and copies all of the owner's annotations, last-applied too.
func revisionOf(owner resource, template *corev1.PodTemplateSpec, lastApplied string) (*appsv1.ControllerRevision, error) {
	type replacement struct {
		Patch string `json:"$patch"`
		*corev1.PodTemplateSpec
	}
	patch, err := json.Marshal(map[string]map[string]replacement{"spec": {"template": {Patch: "replace", PodTemplateSpec: template}}})
	revision := &appsv1.ControllerRevision{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "ControllerRevision"},
		ObjectMeta: childMeta(owner, someHash, template.Labels, owner.GetAnnotations()),
		Data:       runtime.RawExtension{Raw: patch},
	}
	setEntry(&revision.Labels, appsv1.ControllerRevisionHashLabelKey, someHash)
	if lastApplied != "" {
		setEntry(&revision.Annotations, corev1.LastAppliedConfigAnnotation, lastApplied)
	}
	return revision, err
}

func jobOf(cronJob *batchv1.CronJob) *batchv1.Job {
	template := &cronJob.Spec.JobTemplate
	job := &batchv1.Job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: childMeta(cronJob, someSchedule, template.Labels, template.Annotations),
		Spec:       *template.Spec.DeepCopy(),
	}
	setEntry(&job.Annotations, batchv1.CronJobScheduledTimestampAnnotation, someTime.Format(time.RFC3339))
	return job
}

func podOf(owner resource, template *corev1.PodTemplateSpec) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: childMeta(owner, SomeSuffix, template.Labels, template.Annotations),
		Spec:       *template.Spec.DeepCopy(),
	}
	pod.GenerateName = owner.GetName() + "-"
	return pod
}

func statefulPodOf(set *appsv1.StatefulSet) *corev1.Pod {
	pod := podOf(set, &set.Spec.Template)
	pod.Name = set.Name + "-0"
	pod.Spec.Hostname, pod.Spec.Subdomain = pod.Name, set.Spec.ServiceName
	addMissing(&pod.Labels, map[string]string{
		appsv1.PodIndexLabel:            "0",
		appsv1.StatefulSetPodNameLabel:  pod.Name,
		appsv1.StatefulSetRevisionLabel: set.Name + "-" + someHash,
	})
	for _, claim := range set.Spec.VolumeClaimTemplates {
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: claim.Name, VolumeSource: corev1.VolumeSource{
			PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name + "-" + pod.Name},
		}})
	}
	return pod
}

func daemonPodOf(set *appsv1.DaemonSet) *corev1.Pod {
	pod := podOf(set, &set.Spec.Template)
	addMissing(&pod.Labels, map[string]string{appsv1.DefaultDaemonSetUniqueLabelKey: someHash, "pod-template-generation": "1"})
	for _, taint := range []string{corev1.TaintNodeDiskPressure, corev1.TaintNodeMemoryPressure, corev1.TaintNodePIDPressure, corev1.TaintNodeUnschedulable} {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations,
			corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule})
	}
	return pod
}
