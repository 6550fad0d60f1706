package flux

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
)

// System is the name of the namespace, the source and the root Kustomization that bootstrapping Flux makes.
const System = "flux-system"

// Declares reports whether an object is a Kustomization or a HelmRelease.
func Declares(object manifest.Object) bool {
	return object.Group() == "kustomize.toolkit.fluxcd.io" && object.Kind == "Kustomization" || IsRelease(object)
}

// IsRelease reports whether an object is a HelmRelease.
func IsRelease(object manifest.Object) bool {
	return object.Group() == "helm.toolkit.fluxcd.io" && object.Kind == "HelmRelease"
}

// RootOf stands for the root object of a cluster's folder, where the repository does not hold it.
func RootOf(dir string) manifest.Object {
	ref := manifest.Ref{APIVersion: "kustomize.toolkit.fluxcd.io/v1", Kind: "Kustomization", Namespace: System, Name: System}
	var root kustomization
	root.Spec.Path, root.Spec.SourceRef = dir, reference{Kind: "GitRepository", Name: System}
	// A struct of strings always encodes.
	encoded, _ := json.Marshal(root)
	return manifest.Object{Ref: ref, Location: manifest.Location{File: path.Join(dir, System)}, JSON: encoded}
}

// SyncedBy returns the folder that an object has Flux deploy, if it is the Flux Operator's FluxInstance.
func SyncedBy(object manifest.Object) (string, bool) {
	var instance struct {
		Spec struct {
			Sync struct {
				Path string `json:"path"`
			} `json:"sync"`
		} `json:"spec"`
	}
	isInstance := object.Group() == "fluxcd.controlplane.io" && object.Kind == "FluxInstance" && documents.Decode(object, &instance) == nil
	return path.Clean(instance.Spec.Sync.Path), isInstance && instance.Spec.Sync.Path != ""
}

// CanName reports whether an object is of a kind that a Kustomization or a HelmRelease reads: a source, a ConfigMap or a Secret.
func CanName(object manifest.Object) bool {
	return IsSource(object) || object.APIVersion == "v1" && (object.Kind == "ConfigMap" || object.Kind == "Secret")
}

// IsSource reports whether an object is one of Flux's sources, or a generator of them.
func IsSource(object manifest.Object) bool {
	return object.Group() == "source.toolkit.fluxcd.io" || object.Group() == "source.extensions.fluxcd.io"
}

// Description is an app as its declaration and the cluster's other objects describe it.
type Description struct {
	App manifest.App
	// RemoteCluster names the kubeconfig of the cluster that it deploys to, if that is not Flux's own.
	RemoteCluster string
	// Incomplete is set when an object that it names was not found.
	Incomplete bool
}

// Find returns the objects of a kind that a declaration can name.
type Find func(kind string) []manifest.Object

// Describe gathers the objects that a declaration names. One that does not parse is reported when it is rendered.
func Describe(declaration manifest.Object, find Find) Description {
	if IsRelease(declaration) {
		declaration.Namespace = cmp.Or(declaration.Namespace, "default")
	}
	declaration.Namespace = cmp.Or(declaration.Namespace, System)
	d := &Description{App: manifest.App{Name: declaration.Name, Declaration: &declaration, Deployer: manifest.Flux}}
	var common commonSpec
	var named []reference
	if IsRelease(declaration) {
		var release helmRelease
		_ = documents.Decode(declaration, &release)
		common, named = release.Spec.commonSpec, []reference{release.Spec.ChartRef, release.Spec.Chart.Spec.SourceRef}
		for _, from := range release.Spec.ValuesFrom {
			named = append(named, from.reference)
		}
		release.describe(&d.App)
	} else {
		var k kustomization
		_ = documents.Decode(declaration, &k)
		common, named = k.Spec.commonSpec, []reference{k.Spec.SourceRef}
		for _, from := range k.Spec.PostBuild.SubstituteFrom {
			named = append(named, from.reference)
		}
		d.App.Source, d.App.Path, d.App.Namespace = manifest.Kustomize, path.Join(".", k.Spec.Path), k.Spec.TargetNamespace
	}
	d.RemoteCluster = cmp.Or(common.KubeConfig.SecretRef.Name, common.KubeConfig.ConfigMapRef.Name)
	d.gather(named, declaration.Namespace, find)
	return *d
}

func (r *helmRelease) describe(app *manifest.App) {
	spec := &r.Spec
	app.Source, app.Path = manifest.Helm, app.Declaration.Location.File
	app.Namespace = cmp.Or(spec.TargetNamespace, app.Declaration.Namespace)
	app.Helm.SkipSchemaValidation = spec.Install.DisableSchemaValidation
	// An upgrade keeps the method of the install, unless it is told otherwise.
	if spec.Install.ServerSideApply != nil && !*spec.Install.ServerSideApply && spec.Upgrade.ServerSideApply != "enabled" {
		app.Method = manifest.Create
	}

	name := app.Name
	if spec.TargetNamespace != "" {
		name = spec.TargetNamespace + "-" + name
	}
	name = cmp.Or(spec.ReleaseName, name)
	const longest, hashed = manifest.ReleaseNameLength, 12
	if len(name) > longest {
		name = name[:longest-hashed-1] + "-" + fmt.Sprintf("%x", sha256.Sum256([]byte(name)))[:hashed]
	}
	app.Helm.ReleaseName = name
}

// gather adds the named objects to the app's inputs, with those that they name in turn.
func (d *Description) gather(named []reference, namespace string, find Find) {
	for _, ref := range named {
		if ref.Name == "" {
			continue
		}
		object, found := lookUp(find, ref, namespace)
		if !found {
			d.Incomplete = d.Incomplete || !ref.isSystem()
			continue
		}
		if slices.ContainsFunc(d.App.Inputs, func(other manifest.Object) bool { return other.Ref == object.Ref }) {
			continue
		}
		d.App.Inputs = append(d.App.Inputs, object)

		var chart source
		var generator artifactGenerator
		_, _ = documents.Decode(object, &chart), documents.Decode(object, &generator)
		further := []reference{chart.Spec.SourceRef}
		for _, s := range generator.Spec.Sources {
			further = append(further, s.reference)
		}
		d.gather(further, object.Namespace, find)
	}
}

// isSystem reports whether a reference is to the source that Flux was bootstrapped from, which is this repository.
func (r reference) isSystem() bool {
	return r.Name == System && (r.Kind == "GitRepository" || r.Kind == "OCIRepository")
}

// lookUp finds what a reference in the given namespace names: for an ExternalArtifact, its generator.
// An object with no namespace matches any, since whoever applies it gives it one.
func lookUp(find Find, ref reference, namespace string) (manifest.Object, bool) {
	kind, isNamed := ref.Kind, func(object manifest.Object) bool { return object.Name == ref.Name }
	if kind == "ExternalArtifact" {
		kind, isNamed = "ArtifactGenerator", func(object manifest.Object) bool {
			var generator artifactGenerator
			_ = documents.Decode(object, &generator)
			_, makesIt := generator.copiesFor(ref.Name)
			return makesIt || generator.Spec.PathPattern != ""
		}
	}
	for _, want := range []string{cmp.Or(ref.Namespace, namespace), ""} {
		for _, object := range find(kind) {
			if (object.Namespace == want || want == "" && namespace == "" && ref.Namespace == "") && isNamed(object) {
				return object, true
			}
		}
	}
	return manifest.Object{}, false
}
