// Package directory renders plain YAML and JSON files.
package directory

import (
	"errors"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/documents"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// Render reads the app's files. It returns those that turn out not to be manifests as skipped.
// An app that is configured, or that the user named, must have at least one manifest.
func Render(tree *files.Tree, app manifest.App) ([]manifest.Object, []manifest.Skipped, error) {
	var objects []manifest.Object
	var skipped []manifest.Skipped
	hasToolConfig := false
	for _, file := range app.Files {
		found, content, err := read(tree, file, file == app.Path)
		if unchecked, ok := errors.AsType[*manifest.Unchecked](err); ok && unchecked.Cause != manifest.Limit && app.Guessed && file != app.Path {
			unchecked.Advice = "Correct the file. If it is a template or a fragment, list it under exclude in .kubeheft.yaml."
		}
		if err != nil {
			return nil, nil, err
		}
		switch content {
		case toolConfig:
			skipped = append(skipped, manifest.Skipped{Path: file, Reason: "it configures a tool, and is not sent to a cluster"})
			hasToolConfig = true
		case otherContent, typeless:
			skipped = append(skipped, manifest.Skipped{Path: file, Reason: NotAManifest})
		case nameless:
			skipped = append(skipped, manifest.Skipped{Path: file, Reason: "it has no metadata.name"})
		case manifests:
		}
		objects = append(objects, found...)
	}
	isNamed := !app.Guessed || slices.Contains(app.Files, app.Path)
	// A tool's configuration that is named by itself, such as kind's, may be checked in another way.
	isSingleToolConfig := len(app.Files) == 1 && hasToolConfig
	if isNamed && len(skipped) == len(app.Files) && !isSingleToolConfig {
		return nil, nil, &manifest.Unchecked{
			Cause:  manifest.RenderError,
			Reason: "it holds no manifest: nothing with a top-level apiVersion and kind",
			Advice: "Name a manifest, a chart or a kustomization. A values file goes after -f.",
		}
	}
	return objects, skipped, nil
}

// NotAManifest is the reason shown for a skipped file that is plain YAML or JSON.
const NotAManifest = "it has no top-level apiVersion and kind"

// Objects returns the objects of a file that was found in a folder. It returns none, and no error, if the file is not a manifest.
func Objects(tree *files.Tree, file string) ([]manifest.Object, error) {
	objects, _, err := read(tree, file, false)
	return objects, err
}

// contentType is what a file holds.
type contentType int

const (
	// manifests are objects for a cluster.
	manifests contentType = iota
	// toolConfig has an apiVersion and a kind, but is read by a tool and never sent to a cluster.
	toolConfig
	// nameless are custom resources that have no name.
	nameless
	// typeless are objects whose apiVersion or kind is missing or misspelt.
	typeless
	otherContent
)

// read returns a file's objects, and what the file holds. A file that does not parse
// is an error if the user named it or if it looks like a manifest, and otherContent otherwise.
func read(tree *files.Tree, file string, isNamed bool) ([]manifest.Object, contentType, error) {
	data, err := tree.ReadFile(file)
	if err != nil {
		return nil, manifests, err
	}
	return parse(file, data, isNamed)
}

// HoldsManifest reports whether a file's text has objects for a cluster, or looks like a manifest and does not parse.
func HoldsManifest(file string, data []byte) bool {
	_, content, _ := parse(file, data, false)
	return content == manifests
}

// IsMalformed reports whether a file's text would hold a manifest, but for a missing or misspelt apiVersion, kind or name.
func IsMalformed(file string, data []byte) bool {
	if HasMiscasedType(data) {
		return true
	}
	if !mentionsObjectKeys(data) {
		return false
	}
	_, content, _ := parse(file, data, false)
	return content == nameless || content == typeless
}

func parse(file string, data []byte, isNamed bool) ([]manifest.Object, contentType, error) {
	parsed, err := documents.Split(file, data)
	if err != nil {
		if isNamed || LooksLikeManifest(data) {
			return nil, manifests, err
		}
		return nil, otherContent, nil
	}
	headers := make([]documents.Header, len(parsed))
	isNameless := make([]bool, len(parsed))
	for i, document := range parsed {
		headers[i] = document.Header()
		isNameless[i] = lacksOnlyName(document, headers[i])
	}
	switch {
	case !slices.ContainsFunc(headers, hasTypeMeta):
		if slices.ContainsFunc(parsed, lacksOnlyTypeMeta) {
			return nil, typeless, nil
		}
		return nil, otherContent, nil
	case slices.ContainsFunc(headers, isForCluster):
	case !slices.Contains(isNameless, true):
		return nil, toolConfig, nil
	case !isNamed:
		// It may be a patch, so it does not fail the folder that it was found in.
		return nil, nameless, nil
	}

	var objects []manifest.Object
	for i, document := range parsed {
		if hasTypeMeta(headers[i]) && !isForCluster(headers[i]) && !isNameless[i] {
			continue
		}
		found, err := document.Objects(headers[i])
		if err != nil {
			return nil, manifests, err
		}
		objects = append(objects, found...)
	}
	return objects, manifests, nil
}
