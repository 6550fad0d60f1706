// Package argocd is the declarer for Argo CD. It reads Applications and ApplicationSets,
// and renders their sources as Argo CD's repo server does.
package argocd

import (
	"bytes"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/declarer"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

const group = "argoproj.io"

// Declarer is Argo CD. It is not safe for concurrent use.
type Declarer struct {
	// summaries spares decoding a declaration in every round of planning. The key is the declaration's JSON.
	summaries map[string]*summary
}

var (
	_ declarer.MultiCluster = (*Declarer)(nil)
	_ declarer.AppOfApps    = (*Declarer)(nil)
)

// New returns a Declarer for one run.
func New() *Declarer {
	return &Declarer{summaries: map[string]*summary{}}
}

var (
	applicationKind = regexp.MustCompile(`kind["']?: *["']?Application(Set)?\b`)
	nestedRepoURL   = regexp.MustCompile(`(?m)^\s+repoURL: `)
)

// mentionsApplication looks for the kind of an Application or ApplicationSet, or a repoURL among the values of a chart that makes them.
// It uses two patterns, because a single one would have no literal prefix and be many times slower on a large file.
func mentionsApplication(text []byte) bool {
	return applicationKind.Match(text) || bytes.Contains(text, []byte("repoURL: ")) && nestedRepoURL.Match(text)
}

// FileRole looks for Applications, ApplicationSets and Argo CD's Secrets.
func (*Declarer) FileRole(_ string, text []byte) declarer.Role {
	has := func(words string) bool { return bytes.Contains(text, []byte(words)) }
	switch {
	case (has(group+"/") || has("repoURL: ")) && mentionsApplication(text):
		return declarer.RoleDeclaring
	case has(secretTypeLabel):
		return declarer.RoleSupporting
	default:
		return declarer.RoleNone
	}
}

// MayRead reports whether the file is Jsonnet, or lies under a folder with Jsonnet, which can import any text.
func (*Declarer) MayRead(tree *files.Tree, file string) bool {
	// The extensions are .jsonnet and .libsonnet.
	isJsonnet := func(name string) bool { return strings.HasSuffix(name, "sonnet") }
	if isJsonnet(file) {
		return true
	}
	for dir := path.Dir(file); dir != path.Dir(dir); dir = path.Dir(dir) {
		entries, _ := tree.ReadDir(dir)
		if slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return isJsonnet(entry.Name()) }) {
			return true
		}
	}
	return false
}

// DeploysFolder reports whether text is an Application, and no template of one, whose path is dir or lies under dir.
func (*Declarer) DeploysFolder(text []byte, dir string) bool {
	return bytes.Contains(text, []byte(group+"/")) && mentionsApplication(text) && !bytes.Contains(text, []byte("{{")) &&
		regexp.MustCompile(`path: *["']?(\./)?`+regexp.QuoteMeta(dir)+`(/|["']?\s)`).Match(text)
}

// MayBeRenderedBy reports whether a declaration has a repoURL besides those of its own sources.
// A chart that is given a repository's URL as a value may well make Applications with it.
func (d *Declarer) MayBeRenderedBy(declaration manifest.Object) bool {
	urls := bytes.Count(declaration.JSON, []byte("repoURL"))
	return urls > 0 && urls > d.summarize(declaration).sourceCount
}

// Declares reports whether an object is an Application or an ApplicationSet.
func (*Declarer) Declares(object manifest.Ref) bool {
	return object.Kind == "Application" && object.Group() == group || isApplicationSet(object)
}

func isApplicationSet(object manifest.Ref) bool {
	return object.Kind == "ApplicationSet" && object.Group() == group
}

// Describe leaves the app's source type and path to Render, since they depend on the source's files.
func (d *Declarer) Describe(declaration manifest.Object, env declarer.Environment) declarer.Description {
	spec := d.summarize(declaration)
	description := declarer.Description{
		App: manifest.App{
			Name: declaration.Name, Declaration: &declaration, Path: declaration.Location.File, Source: manifest.Directory,
			Deployer: spec.deployer, Sync: spec.sync, SkipsValidation: spec.skipsValidation, Namespace: spec.destination.Namespace,
			ManagedNamespace:    spec.managedNamespace(declaration.Location),
			KindsWithKeptFields: spec.kindsWithKeptFields,
		},
		ID:          declaration.Name,
		SourcePaths: spec.sourcePaths,
	}
	// Otherwise the writer is left out, so that an Application that two apps render is itself rendered only once.
	if mayHaveNull(declaration.JSON) {
		description.App.DeclaredBy = env.Writer
	}
	description.TargetCluster, description.HasTargetCluster = spec.destination.clusterName(env)
	// Most Applications are in Argo CD's own namespace, which their files may or may not name.
	if declaration.Namespace != "argocd" && declaration.Namespace != env.ParentNamespace {
		description.IdentityNamespace = declaration.Namespace
	}
	if isApplicationSet(declaration.Ref) {
		description.IsGenerator, description.Clusters = true, listClusters(env)
		description.UsesClusters = bytes.Contains(declaration.JSON, []byte(`"clusters"`))
	} else {
		description.YieldsToConfiguredApp = true
	}
	return description
}

// summary is the part of an Application's spec that planning needs. An ApplicationSet has none of it.
type summary struct {
	destination destination
	deployer    manifest.Deployer
	sync        manifest.SyncSettings
	// skipsValidation is set by the sync option Validate=false.
	skipsValidation bool
	// kindsWithKeptFields is as in manifest.App.
	kindsWithKeptFields []string
	sourceCount         int
	// sourcePaths are the paths of the sources that deploy a folder.
	sourcePaths []string
	// namespaceLabels are those that Argo CD gives the destination's namespace.
	namespaceLabels map[string]string
}

func (s *summary) managedNamespace(location manifest.Location) *manifest.ManagedNamespace {
	if len(s.namespaceLabels) == 0 || s.destination.Namespace == "" {
		return nil
	}
	return &manifest.ManagedNamespace{Name: s.destination.Namespace, Labels: s.namespaceLabels, Location: location}
}

func (d *Declarer) summarize(declaration manifest.Object) *summary {
	if known, isCached := d.summaries[string(declaration.JSON)]; isCached {
		return known
	}
	var parsed application
	// Render reports a declaration that does not parse.
	_ = documents.Decode(declaration, &parsed)
	spec := &summary{destination: parsed.Spec.Destination, deployer: parsed.deployer(), sync: parsed.syncSettings(), sourceCount: len(parsed.sources())}
	spec.skipsValidation = slices.Contains(parsed.Spec.SyncPolicy.SyncOptions, "Validate=false")
	spec.namespaceLabels = parsed.namespaceLabels()
	if slices.Contains(parsed.Spec.SyncPolicy.SyncOptions, "RespectIgnoreDifferences=true") {
		for _, ignored := range parsed.Spec.IgnoreDifferences {
			spec.kindsWithKeptFields = append(spec.kindsWithKeptFields, ignored.Kind)
		}
	}
	for _, s := range parsed.sources() {
		if s.Chart == "" && !s.isRefOnly() {
			spec.sourcePaths = append(spec.sourcePaths, path.Clean(s.Path))
		}
	}
	d.summaries[string(declaration.JSON)] = spec
	return spec
}

// Render renders an Application's sources, or generates an ApplicationSet's Applications.
func (*Declarer) Render(request declarer.RenderRequest) (output declarer.Output, err error) {
	if isApplicationSet(request.App.Declaration.Ref) {
		output.Generated, err = expandApplicationSet(request)
	} else {
		output.Rendered, err = renderApplication(request)
	}
	return output, err
}
