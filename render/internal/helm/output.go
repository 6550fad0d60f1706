package helm

import (
	"errors"
	"path/filepath"
	"sync"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
)

// output is what a chart renders, in the order of `helm template --include-crds`.
type output struct {
	objects   []manifest.Object
	manifests []releaseutil.Manifest
	hooks     []*release.Hook
}

func sortOutput(root *chart.Chart, texts map[string]string, names templates) (output, error) {
	parse := parseAhead(texts)
	var out output
	var err error
	if out.hooks, out.manifests, err = releaseutil.SortManifests(texts, nil, releaseutil.InstallOrder); err != nil {
		return output{}, names.outputError(err)
	}

	for _, crd := range root.CRDObjects() {
		name := filepath.ToSlash(crd.Filename)
		objects, err := documents.Objects(name, crd.File.Data)
		if unchecked, ok := errors.AsType[*manifest.Unchecked](err); ok {
			unchecked.Reason = names.within(name, unchecked.Location.Line) + unchecked.Reason
			unchecked.Location = names.locate(name, unchecked.Location.Line)
		}
		if err != nil {
			return output{}, err
		}
		for _, object := range objects {
			object.Role, object.Location = manifest.ChartCRD, names.locate(name, object.Location.Line)
			out.objects = append(out.objects, object)
		}
	}

	add := func(name, content string, role manifest.Role) error {
		objects, err := parse(content)
		if unchecked, ok := errors.AsType[*manifest.Unchecked](err); ok {
			return names.badOutput(name, "in what it renders, "+unchecked.Reason)
		}
		for _, object := range objects {
			object.Role, object.Location = role, names.locate(name, 0)
			out.objects = append(out.objects, object)
		}
		return err
	}
	for _, document := range out.manifests {
		if err := add(document.Name, document.Content, manifest.Regular); err != nil {
			return output{}, err
		}
	}
	for _, hook := range out.hooks {
		if err := add(hook.Path, hook.Manifest, manifest.Hook); err != nil {
			return output{}, err
		}
	}
	return out, nil
}

// parseAhead returns a parser for rendered documents. It starts on the large
// ones at once, so that this runs beside Helm's own parsing of them.
func parseAhead(texts map[string]string) func(string) ([]manifest.Object, error) {
	const large = 100_000
	parse := func(content string) ([]manifest.Object, error) { return documents.Objects("", []byte(content)) }
	started := map[string]func() ([]manifest.Object, error){}
	for _, text := range texts {
		if len(text) < large {
			continue
		}
		for _, content := range releaseutil.SplitManifests(text) {
			started[content] = sync.OnceValues(func() ([]manifest.Object, error) { return parse(content) })
		}
	}
	go func() {
		for _, result := range started {
			_, _ = result()
		}
	}()
	return func(content string) ([]manifest.Object, error) {
		if result, ok := started[content]; ok {
			return result()
		}
		return parse(content)
	}
}
