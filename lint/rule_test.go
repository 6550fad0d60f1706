package lint

import (
	"bytes"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/kubeheft/kubeheft/internal/nodes/schedule"
	"github.com/kubeheft/kubeheft/internal/nodes/snapshot"
	"github.com/kubeheft/kubeheft/manifest"
)

func TestEveryRuleIsComplete(t *testing.T) {
	knownFixes := slices.DeleteFunc(manifest.FixIDs(), func(id manifest.FixID) bool { return id == manifest.FixRaiseLimit })
	for _, rule := range Rules() {
		measures := rule.ofObject != nil || rule.ofUpdate != nil || rule.ofRelease != nil || rule.ofApp != nil || rule.ofCluster != nil || rule.ofContainer != nil || rule.ofNamespace != nil || rule.ofNodes != nil || rule.ofNodeSetup != nil
		for problem, applies := range map[string]bool{
			"its id is not lower-case words with dashes":    !regexp.MustCompile(`^[a-z]+(-[a-z]+)+$`).MatchString(rule.ID),
			"an earlier rule has the same id":               RuleByID(rule.ID).Title != rule.Title,
			"its title is empty, or ends in a full stop":    rule.Title == "" || strings.HasSuffix(rule.Title, "."),
			"its manual does not end in a newline":          !strings.HasSuffix(rule.Manual, "\n"),
			"it has no function that measures":              !measures && rule.ID != unusedConfig.ID,
			"it takes a budget, and has no unit":            rule.TakesBudget && rule.Unit == "",
			"it measures bytes, and has no contributors":    rule.Unit == manifest.Bytes && rule.contributors == nil,
			"it lists an unknown fix, or lists raise-limit": slices.ContainsFunc(rule.Fixes, func(id manifest.FixID) bool { return !slices.Contains(knownFixes, id) }),
		} {
			if applies {
				t.Errorf("%s: %s", rule.ID, problem)
			}
		}
	}
}

func TestEveryRuleFileIsListed(t *testing.T) {
	files, err := filepath.Glob("rule_*.go")
	if err != nil {
		t.Fatal(err)
	}
	var ids, listedIDs []string
	for _, file := range files {
		if !strings.HasSuffix(file, "_test.go") {
			ids = append(ids, strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(file, "rule_"), ".go"), "_", "-"))
		}
	}
	for _, rule := range Rules() {
		listedIDs = append(listedIDs, rule.ID)
	}
	if diff := cmp.Diff(slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(listedIDs))); diff != "" {
		t.Errorf("the rule_*.go files and allRules differ (-files +allRules):\n%s", diff)
	}
}

// Aspects are part of fingerprints. If one changes, code hosts close its alerts and open them again.
func TestReleasedAspectsStayTheSame(t *testing.T) {
	oneNode, err := snapshot.Read(bytes.NewReader(kubectlList(1)))
	if err != nil {
		t.Fatal(err)
	}
	app := testApp("a",
		testObject("v1", "ConfigMap", "settings", `"data": {"k": "v"}`),
		nodePortServiceObject("first", 80), nodePortServiceObject("second", 80),
		testObject("apps/v1", "Deployment", "web", `"spec": {"template": {"metadata": {"annotations": {"k": "v"}},
			"spec": {"containers": [{"name": "c", "resources": {"requests": {"cpu": "1"}}}]}}}`))
	app.Release = []byte("{}")
	policy := Policy{
		Clusters: map[string]*schedule.Cluster{"default": schedule.NewCluster(oneNode, nil)},
		// The pod template's annotations are reported only if they fail.
		Budgets: []Budget{{Selector: Selector{Rule: "annotation-size"}, Max: 1}},
	}
	got := map[string][]string{}
	for _, r := range Check(inventoryOf(app), policy).Results {
		if !slices.Contains(got[r.Rule], r.Aspect) && r.Owner == nil {
			got[r.Rule] = append(got[r.Rule], r.Aspect)
		}
	}
	want := map[string][]string{
		"helm-release":      {"The release"},
		"annotation-size":   {"The annotations", "The pod template's annotations"},
		"etcd-request":      {"The request to etcd"},
		"api-request":       {"The request's body"},
		"data-size":         {"The values"},
		"nodeport-capacity": {"The NodePorts needed"},
		"nodeport-range":    {"80"},
		"nodeport-conflict": {"80"},
		"exec-size":         {"The arguments and environment"},
		"exec-string":       {"The longest argument or variable"},
		"name-length":       {"The length of metadata.name"},
		"node-resources":    {"The cpu requested on n0"},
	}
	for rule, aspects := range want {
		if !slices.Equal(got[rule], aspects) {
			t.Errorf("%s has the aspects %q, want %q", rule, got[rule], aspects)
		}
	}
}

func TestLabelRewordsASummaryAndKeepsItsIdentity(t *testing.T) {
	app := testApp("a").App
	m := measurement{app: &app, Result: manifest.Result{Aspect: "The values", Unit: manifest.Bytes, Used: 2, Limit: 1}}
	before := newEvaluator(Policy{}).resultOf(&m, nil)
	m.Label = "The data"
	after := newEvaluator(Policy{}).resultOf(&m, nil)
	if want := "The data: 2 bytes, over the limit of 1."; after.Summary != want {
		t.Errorf("the summary is %q, want %q", after.Summary, want)
	}
	if after.Identity() != before.Identity() {
		t.Errorf("the identity has changed from %v to %v", before.Identity(), after.Identity())
	}
}
