package argocd

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/types"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/kustomize"
)

// renderKustomization makes the changes that Argo CD makes with `kustomize edit`.
func (r *renderer) renderKustomization(at located) ([]manifest.Object, error) {
	options := at.Kustomize
	if options == nil {
		return kustomize.Render(r.tree, at.dir, *r.app, kustomize.Options{})
	}
	app := *r.app
	app.Cluster = options.over(app.Cluster)
	return kustomize.Render(r.tree, at.dir, app, kustomize.Options{Edit: func(spec *types.Kustomization) error {
		spec.NamePrefix, spec.NameSuffix = cmp.Or(options.NamePrefix, spec.NamePrefix), cmp.Or(options.NameSuffix, spec.NameSuffix)
		spec.Namespace = cmp.Or(options.Namespace, spec.Namespace)
		for _, image := range options.Images {
			kustomize.SetImage(spec, parseImage(r.expand(at.source, image)))
		}
		for _, replica := range options.Replicas {
			spec.Replicas = slices.DeleteFunc(spec.Replicas, func(other types.Replica) bool { return other.Name == replica.Name })
			spec.Replicas = append(spec.Replicas, types.Replica{Name: replica.Name, Count: int64(replica.Count.IntValue())})
		}
		r.addMetadata(at.source, spec)
		spec.Patches = append(spec.Patches, options.Patches...)
		kustomize.AddComponents(r.tree, at.dir, spec, options.Components, options.IgnoreMissingComponents)
		return nil
	}})
}

func (r *renderer) addMetadata(s source, spec *types.Kustomization) {
	options := s.Kustomize
	if len(options.CommonLabels) > 0 {
		pairs := map[string]string{}
		for key, value := range options.CommonLabels {
			pairs[key] = r.expand(s, value)
			// Kustomize refuses a key that is in both, and the deprecated field would win.
			delete(spec.CommonLabels, key) //nolint:staticcheck // It is still common.
		}
		spec.Labels = append(spec.Labels, types.Label{
			Pairs: pairs, IncludeSelectors: !options.LabelWithoutSelector, IncludeTemplates: options.LabelIncludeTemplates,
		})
	}
	annotations := map[string]string{}
	maps.Copy(annotations, spec.CommonAnnotations)
	for key, value := range options.CommonAnnotations {
		if annotations[key] = value; options.CommonAnnotationsEnvsubst {
			annotations[key] = r.expand(s, value)
		}
	}
	spec.CommonAnnotations = annotations
}

// parseImage reads [NAME=]IMAGE[:TAG][@DIGEST], in which * keeps a part as it is.
func parseImage(text string) types.Image {
	name, target, renames := strings.Cut(text, "=")
	if !renames {
		target = name
	}
	var image types.Image
	target, image.Digest, _ = strings.Cut(target, "@")
	if colon := strings.LastIndex(target, ":"); colon > strings.LastIndex(target, "/") {
		target, image.NewTag = target[:colon], target[colon+1:]
	}
	if image.Name = target; renames {
		image.Name, image.NewName = name, target
	}
	for _, part := range []*string{&image.NewName, &image.NewTag, &image.Digest} {
		*part = strings.TrimPrefix(*part, "*")
	}
	return image
}
