package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

// treeIndex finds trees of declared apps by their origin files, without going through all of them.
//
// One tree supersedes another if one of its apps reads the other's origin file. The other's top declaration
// was then only found by guessing, and the first tree renders it as it is really deployed.
type treeIndex struct {
	trees []*appTree
	// byOriginFile holds the indexes of the trees that have an origin file, sorted by that file.
	byOriginFile []int
}

func newTreeIndex(trees []*appTree) treeIndex {
	index := treeIndex{trees: trees}
	for i, t := range trees {
		if t.originFile != "" {
			index.byOriginFile = append(index.byOriginFile, i)
		}
	}
	slices.SortStableFunc(index.byOriginFile, func(a, b int) int { return strings.Compare(trees[a].originFile, trees[b].originFile) })
	return index
}

// originatingIn lists the indexes of the trees whose origin file is the path, or lies under it.
func (x treeIndex) originatingIn(path string) []int {
	prefix := path
	if path == "." {
		prefix = ""
	}
	var found []int
	first, _ := slices.BinarySearchFunc(x.byOriginFile, prefix, func(i int, prefix string) int { return strings.Compare(x.trees[i].originFile, prefix) })
	for _, i := range x.byOriginFile[first:] {
		if !strings.HasPrefix(x.trees[i].originFile, prefix) {
			break
		}
		if files.Within(x.trees[i].originFile, path) {
			found = append(found, i)
		}
	}
	return found
}

// mustRenderEarly reports whether a tree's top app should be rendered before the top apps that may yet be superseded.
// It should if the tree has no origin file, or if the app may supersede another tree: a generator, or one whose source holds an origin file.
func (x treeIndex) mustRenderEarly(t *appTree, top *node) bool {
	return t.originFile == "" || top.isGenerator() || slices.ContainsFunc(top.description.SourcePaths, func(dir string) bool {
		return slices.ContainsFunc(x.originatingIn(dir), func(other int) bool { return x.trees[other] != t })
	})
}

// withoutSuperseded returns the trees that no other supersedes, directly or indirectly. Trees that supersede each other all stay.
func (x treeIndex) withoutSuperseded() []*appTree {
	direct := x.directlySuperseded()
	// supersedes[i][j] is set when tree i supersedes tree j, by way of any number of others.
	supersedes := make([]map[int]bool, len(x.trees))
	for i := range x.trees {
		supersedes[i] = map[int]bool{}
		for queue := slices.Clone(direct[i]); len(queue) > 0; queue = queue[1:] {
			if j := queue[0]; !supersedes[i][j] {
				supersedes[i][j] = true
				queue = append(queue, direct[j]...)
			}
		}
	}
	isSuperseded := map[*appTree]bool{}
	for i := range x.trees {
		for j := range supersedes[i] {
			if !supersedes[j][i] {
				isSuperseded[x.trees[j]] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(x.trees), func(t *appTree) bool { return isSuperseded[t] })
}

// directlySuperseded lists, for each tree, the indexes of the other trees whose files its apps read.
func (x treeIndex) directlySuperseded() [][]int {
	var implied []int
	for i, t := range x.trees {
		if t.parent == nil {
			implied = append(implied, i)
		}
	}
	superseded := make([][]int, len(x.trees))
	for i, t := range x.trees {
		claimed := claimsOf(t.nodes)
		var found []int
		for file := range claimed.readFiles {
			found = append(found, slices.DeleteFunc(x.originatingIn(file), func(j int) bool { return x.trees[j].originFile != file })...)
		}
		for dir := range claimed.ownedDirs {
			found = append(found, x.originatingIn(dir)...)
		}
		for _, j := range implied {
			// The layout implies nothing if a real declaration from outside the folder deploys the files that suggested it.
			other := x.trees[j]
			if t.parent != nil && !files.Within(t.originFile, other.folder) && claimed.hasReadUnder(other.declaration.Location.File) {
				found = append(found, j)
			}
		}
		superseded[i] = slices.DeleteFunc(found, func(j int) bool { return j == i })
	}
	return superseded
}

// noteUnfollowed adds a note to each app that a plugin renders, if the app's folder holds declarations such as Applications.
// Those are not followed: the plugin may rewrite them, so kubeheft could blame a path or a value that is never deployed.
func (x treeIndex) noteUnfollowed(kept []*appTree) {
	isKept := map[*appTree]bool{}
	for _, t := range kept {
		isKept[t] = true
	}
	for _, t := range kept {
		for _, n := range t.nodes {
			if n.outcome == nil || n.outcome.Rendered.Unchecked == nil || n.outcome.Rendered.Unchecked.Cause != manifest.Plugin {
				continue
			}
			var names []string
			for _, dir := range n.outcome.Log.OwnedDirs {
				for _, i := range x.originatingIn(dir) {
					if other := x.trees[i]; !isKept[other] && other.declaration.Ref != n.app().Declaration.Ref {
						names = append(names, other.declaration.Kind+" "+other.declaration.Name)
					}
				}
			}
			if len(names) > 0 {
				n.notes = append(n.notes, fmt.Sprintf("the plugin's folder has %s that kubeheft did not follow, starting with the %s",
					humanize.Plural(len(names), "declaration"), names[0]))
			}
		}
	}
}
