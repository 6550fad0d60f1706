package lint

import (
	"cmp"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/manifest"
)

const immutableFieldID = "immutable-field"

var immutableField = Rule{
	ID:       immutableFieldID,
	Title:    "A change must leave alone what the API server lets no update change",
	ofUpdate: findRefusedChanges,
	Manual: `Some fields are fixed once an object exists. A change to one installs well on an
empty cluster, and fails on the real one. ` + "`kubeheft diff`" + ` takes the base for what is
live, and compares each object with what the deployer's write makes of it. So a
default that is written out, or a quantity that is spelt another way, is no change.

| Kind | Cannot change |
|---|---|
| Deployment, ReplicaSet, DaemonSet | selector |
| StatefulSet | selector, serviceName, podManagementPolicy, volumeClaimTemplates |
| Job | template, selector, completions, completionMode, podFailurePolicy, successPolicy, backoffLimitPerIndex, managedBy. A suspended Job's pods may get other metadata and other nodes. |
| Pod | the spec, except for images, more tolerations and a shorter deadline |
| Service | clusterIP, whether it is headless, the first of ipFamilies, loadBalancerClass, healthCheckNodePort |
| PersistentVolumeClaim | accessModes, storageClassName, volumeName, volumeMode, selector, data source; it cannot shrink |
| PersistentVolume | its source, volumeMode, nodeAffinity |
| ConfigMap, Secret | the data, under immutable: true; a Secret's type |
| RoleBinding, ClusterRoleBinding | roleRef |
| StorageClass, VolumeAttributesClass | provisioner or driverName, parameters, reclaimPolicy, volumeBindingMode |
| CSIDriver | attachRequired, volumeLifecycleModes |
| PriorityClass | value, preemptionPolicy |
| IngressClass, RuntimeClass, EndpointSlice, ResourceQuota | controller, handler, addressType and scopes, in that order |
| ResourceClaim, ResourceClaimTemplate | the spec |
| CustomResourceDefinition | scope, kind; the base's storage version must stay |
| a custom resource | what its CRD's transition rules (oldSelf) refuse, if the app or its cluster has the CRD |

Argo CD's Replace=true sends the whole object, without what the cluster has filled
in. That is refused for a Job, a Pod and a bound claim, whatever has changed.

An object passes if it is made anew, or is gone by then:

- a hook of Helm or Argo CD, under a deployer that runs it as one
- an object with generateName, or a Job whose ttlSecondsAfterFinished is an hour or less
- under Argo CD, with Force=true on the object, old or new, unless it is applied server-side;
  and a binding that is applied client-side, which Argo CD makes anew by itself
- under a Flux Kustomization, with spec.force or kustomize.toolkit.fluxcd.io/force: enabled
- under a HelmRelease whose release name, target or storage namespace or chart's name
  changes, which Flux uninstalls first, unless the object has helm.sh/resource-policy: keep
  or a new chart comes with chartNameChangeStrategy: InPlaceUpdate

Force=true in an Application's own syncOptions does nothing. An Argo CD hook whose
only delete policy is HookFailed fails one sync, which deletes it, and passes here.
A hook that becomes a regular object is written over the live hook.

Helm's --force and a HelmRelease's upgrade.force do not help: they replace the
object in place, which the server refuses too.

A finding is only a warning where the deploy may yet succeed:

- The deployer is assumed, the app lacks some of its values, or the value looks like a placeholder.
- Helm or Flux runs a template that uses lookup or the release's revision.
- The template uses random values or the clock. A field that differs on each render is passed over.
- The Application has RespectIgnoreDifferences=true, and ignoreDifferences for the kind.
- The answer depends on a feature gate, a webhook, the release of Argo CD, or a longer ttlSecondsAfterFinished.

What the cluster chose is not known, so naming a claim's class or a Service's address
for the first time passes. So does growing a claim, which is up to its StorageClass.
What an operator or a webhook has written to the live object is not known either.

Once you have dealt with the live object, ignore the finding in .kubeheft.yaml. The
entry can go again after the merge.
`,
}

func findRefusedChanges(o appObject, update *budgets.Update) ([]measurement, error) {
	changes, err := budgets.RefusedChanges(update)
	// The certain ones come first, so that the bound never hides an error behind warnings.
	slices.SortStableFunc(changes, func(a, b budgets.RefusedChange) int { return cmp.Compare(min(len(a.Doubt), 1), min(len(b.Doubt), 1)) })
	var found []measurement
	for _, change := range changes[:min(len(changes), maxRefusals)] {
		m := o.violation(changeSummary(change), 0, 0)
		m.Aspect, m.Field, m.Refusal, m.Method = change.StableField, change.Field, change.Message, update.Next.Method
		m.Uncertainty, m.Estimate = cmp.Or(change.Doubt, volatilityDoubt(o.app, update)), ""
		m.Advice = fmt.Sprintf("%s Once the live object is dealt with, add {rule: %s, object: %s/%s, reason: ...} to ignore in .kubeheft.yaml.",
			wayPastChange(o.app, update.Next, change), immutableFieldID, o.ref.Kind, o.ref.Name)
		found = append(found, m)
	}
	return withRemainder(found, len(changes)), err
}

func changeSummary(change budgets.RefusedChange) string {
	field := cmp.Or(nested.Path(change.Field).String(), "The object")
	switch {
	case change.Kind == budgets.BreaksRule:
		return field + " changes in a way that a rule of its CRD refuses."
	case change.Kind == budgets.LostByReplace:
		return fmt.Sprintf("Replace=true drops what the cluster has put in %s, which cannot change.", field)
	case change.Kind == budgets.Added:
		return field + " cannot be added to the live object."
	case change.Kind == budgets.Removed && change.Before != "":
		return fmt.Sprintf("%s cannot lose %s.", field, change.Before)
	case change.Kind == budgets.Removed:
		return field + " cannot be removed from the live object."
	case change.Before != "" && change.After != "":
		return fmt.Sprintf("%s cannot change from %s to %s.", field, change.Before, change.After)
	default:
		return field + " cannot change in the live object."
	}
}

// volatilityDoubt says why the real deploys may render the object otherwise than kubeheft has. It returns "" if they do not.
func volatilityDoubt(app *manifest.App, update *budgets.Update) string {
	live, next := update.Live.Volatility, update.Next.Volatility
	if (live.ReadsCluster || next.ReadsCluster) && app.Deployer.StoresRelease() {
		return "Its template uses lookup or the state of the release, and may render otherwise on the cluster."
	}
	switch update.Next.Outline().(type) {
	case *appsv1.Deployment, *appsv1.DaemonSet, *appsv1.StatefulSet:
		// These use a random value to restart their pods, in a template that may change.
		return ""
	}
	if live.IsRandom || next.IsRandom {
		return "Its template uses random values or the clock, so the live object is not known."
	}
	return ""
}

// wayPastChange says how to deploy the change. It offers no deployer's force option where a deletion takes data with it.
func wayPastChange(app *manifest.App, write *budgets.Write, change budgets.RefusedChange) string {
	if change.Kind == budgets.LostByReplace {
		if _, isClaim := write.Outline().(*corev1.PersistentVolumeClaim); isClaim {
			return "Sync the claim without Replace=true, or state its volumeName and storageClassName."
		}
		return "Sync it without Replace=true, or add Force=true to its annotation argocd.argoproj.io/sync-options, which makes it anew."
	}
	switch write.Outline().(type) {
	case *corev1.PersistentVolumeClaim:
		return "Keep the old value, or copy the data to a claim with a new name. Deleting this claim may delete its data."
	case *corev1.PersistentVolume:
		return "Keep the old value, or make a volume with a new name. Before you delete this one, set its reclaim policy to Retain."
	case *apiextensionsv1.CustomResourceDefinition:
		if slices.Contains(change.Field, "versions") {
			return "Keep the version, with served: false, until its objects are migrated and it is out of status.storedVersions."
		}
		return "Keep the old value, or define a new kind. Deleting a CRD deletes all its objects."
	case *appsv1.StatefulSet:
		if !slices.Contains(change.Field, "selector") {
			return fmt.Sprintf("Keep the old value, or run `kubectl delete statefulset %s -n %s --cascade=orphan` before the deploy. "+
				"Its pods keep running, and its claims stay as they are.", write.Ref.Name, write.Ref.Namespace)
		}
	}
	const byHand = "Keep the old value, rename the object, or delete it before the deploy. "
	switch traits := app.Deployer.Traits(); {
	case traits.SyncOptions:
		return byHand + "Argo CD deletes and creates it on each sync if it has the annotation argocd.argoproj.io/sync-options: Force=true,Replace=true."
	case traits.FluxControllers && app.Source != manifest.Helm:
		return byHand + "Flux makes it anew if it has the annotation kustomize.toolkit.fluxcd.io/force: enabled."
	case traits.FluxControllers:
		return byHand + "The HelmRelease's upgrade.force does not help."
	case traits.StoresRelease:
		return byHand + "Helm's --force does not help."
	default:
		return byHand + "`kubectl replace --force` deletes and creates it."
	}
}
