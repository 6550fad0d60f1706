//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// BenchmarkAdvice compares a check with one that gives no advice, on the repository that -repo names.
func BenchmarkAdvice(b *testing.B) {
	if *repository == "" {
		b.Skip("-repo names none")
	}
	costs := measure(b, checkJob(*repository, "--no-cache", "--verdicts-only"), checkJob(*repository, "--no-cache"))
	report(b, "beside-verdicts", costs[1], costs[0])
}

// BenchmarkFix compares fix with check, where every fifth Application has a ConfigMap that is too large for client-side apply.
func BenchmarkFix(b *testing.B) {
	for _, count := range []int{200, 1000} {
		dir := generateTenants(b, count, true)
		for i := 0; i < count; i += 5 {
			generatedRepo{b, dir}.write(fmt.Sprintf("values/tenant-%d.yaml", i), "settings: {large: %s}\n", strings.Repeat("a", 300_000))
		}
		fix := job{dir: dir, commands: [][]string{{kubeheft, "fix", "--offline", "--no-cache"}}}
		costs := measure(b, checkJob(dir, "--no-cache"), fix)
		report(b, fmt.Sprint(count, "-applications"), costs[1], costs[0])
	}
}

// BenchmarkDashboards measures a comparison in a clone of alphagov/govuk-helm-charts, which -govuk names. The change adds four dashboards,
// which take a ConfigMap over its limit. They differ in each run, so only the base is in the cache.
func BenchmarkDashboards(b *testing.B) {
	if *govuk == "" {
		b.Skip("-govuk names no clone")
	}
	const chart = "charts/monitoring-config"
	g, cache := generatedRepo{b, b.TempDir()}, b.TempDir()
	for _, args := range [][]string{
		{"git", "clone", "--quiet", "--shared", *govuk, "."},
		{"git", "remote", "set-url", "origin", "https://github.com/alphagov/govuk-helm-charts"},
		{kubeheft, "init", "--offline", "--cache-dir", cache},
		{"git", "add", "."},
		{"git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "--quiet", "--message", "Configure kubeheft"},
	} {
		command := exec.CommandContext(b.Context(), args[0], args[1:]...)
		command.Dir = g.dir
		if output, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", args, err, output)
		}
	}
	dashboard, err := os.ReadFile(filepath.Join(g.dir, chart, "dashboards/govuk-chat-technical.json"))
	if err != nil {
		b.Fatal(err)
	}
	edits := 0
	edit := func() {
		edits++
		for i := range 4 {
			g.write(fmt.Sprintf("%s/dashboards/added-%d.json", chart, i), "%s%s", dashboard, strings.Repeat("\n", edits))
		}
	}
	helm := job{dir: g.dir, commands: [][]string{helmTemplate(chart, "--set", "govukEnvironment=production")}, before: edit}
	costs := measure(b, helm, asCommand("diff", checkJob(g.dir, "--base", "HEAD", "--cache-dir", cache)))
	report(b, "diff", costs[1], costs[0])
}
