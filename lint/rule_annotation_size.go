package lint

import (
	"fmt"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/lint/internal/contributors"
	"github.com/kubeheft/kubeheft/manifest"
)

var annotationSize = Rule{
	ID:          "annotation-size",
	Title:       "An object's annotations, with last-applied, must fit in 256 KiB",
	TakesBudget: true,
	Unit:        manifest.Bytes,
	Fixes: []manifest.FixID{
		manifest.FixServerSideApply, manifest.FixArgsToConfigMap, manifest.FixEnvToConfigMap, manifest.FixStripCRDDescriptions, manifest.FixSplitConfigMap,
	},
	ofObject:             measureAnnotations,
	ofUpdate:             ofUpdateSizes(measureUpdatedAnnotations),
	contributors:         contributors.Annotations,
	contributorsReadJSON: true,
	raiseLimit:           cannotBeRaised,
	Manual: `The keys and values of an object's annotations may come to 262,144 bytes (limit
key annotations). Past that, the API server answers:

    metadata.annotations: Too long: may not be more than 262144 bytes

Older servers say "must have at most 262144 bytes". No flag raises the limit.

Client-side apply, the default of kubectl and Argo CD, copies the whole object
into the annotation kubectl.kubernetes.io/last-applied-configuration. The copy is
compact JSON, in which a newline takes two bytes and each <, > and & takes six.
So it is large CRDs and ConfigMaps that usually hit this limit. A pod template's
annotations have the same limit, apart from those of its workload.

To get under it, use a write method that keeps no copy:

- kubectl: kubectl apply --server-side
- Argo CD: the sync option ServerSideApply=true, on the Application or in the
  object's argocd.argoproj.io/sync-options annotation

On an upgrade, the first server-side apply over a client-side object keeps the old
copy, which counts with the new annotations. Only kubectl's own field manager
refreshes the copy, and drops it if it is too large. kubeheft diff reports such a
write. To get past it under Argo CD, annotate the Application with
argocd.argoproj.io/client-side-apply-migration-manager: argocd-controller. Under
any deployer, one replace does it.
`,
}

func measureAnnotations(o appObject, write *budgets.Write) ([]measurement, error) {
	limit := o.limits().Annotations
	m, err := o.amountByMethod("The annotations", write, limit, func(method manifest.Method) (budgets.Count, error) {
		return budgets.AnnotationSize(write, method), nil
	})
	m.Refusal = tooLong("metadata.annotations", limit)
	const moveToConfigMap = "Move the large annotations to a ConfigMap."
	m.Advice = moveToConfigMap
	if write.Method == manifest.ClientSide {
		m.Detail = o.app.Deployer.Traits().Program + " applies client-side, which copies the object into an annotation."
		// Server-side apply is the advice only if the copy is most of the size, the rest fits, and the server would take the object.
		if m.ByMethod[manifest.ServerSide] < min(m.Used/2, limit) && !budgets.IsRefusedOnlyUnder(manifest.ServerSide, write) {
			m.Advice = useServerSideApply(o.app.Deployer)
		}
	}
	all := []measurement{m}

	// A bare Pod has an empty path: its annotations are those measured above.
	if template, path := budgets.PodTemplate(write.Outline()); template != nil && path != "" {
		ofTemplate := o.amount("The pod template's annotations", budgets.TemplateAnnotationSize(template), limit)
		ofTemplate.OmitIfOK = true
		ofTemplate.Detail = "These are the annotations of the pod template."
		ofTemplate.Refusal = tooLong(path+".annotations", limit)
		ofTemplate.Advice = moveToConfigMap
		all = append(all, ofTemplate)
	}
	return all, err
}

func measureUpdatedAnnotations(o appObject, update *budgets.Update, sizes *budgets.UpdateSizes) []measurement {
	if update.RecreatesIfInvalid {
		return nil
	}
	m := o.amount("The annotations", sizes.Annotations, o.limits().Annotations)
	m.Detail = "The live object keeps annotations that this write does not remove."
	if sizes.LastApplied > 0 && update.Next.Method != manifest.ClientSide {
		m.Detail = fmt.Sprintf("The live object keeps the copy that client-side apply made of it, which takes %s.", humanize.Bytes(sizes.LastApplied))
	}
	m.Method, m.Refusal, m.Advice = update.Next.Method, tooLong("metadata.annotations", m.Limit), howToDropLeftovers(o.app, sizes.MigratableManager)
	return []measurement{m}
}
