//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// compareWithLoop measures `kubeheft check` of a whole repository, without a cache and with a full one, against a loop of commands that only render.
// With paths, kubeheft is given those.
func compareWithLoop(b *testing.B, loop job, paths ...string) {
	b.Helper()
	cold, warm := slices.Concat(paths, []string{"--no-cache"}), slices.Concat(paths, []string{"--cache-dir", b.TempDir()})
	costs := measure(b, loop, checkJob(loop.dir, cold...), withWarmCache(b, checkJob(loop.dir, warm...)))
	report(b, "no-cache", costs[1], costs[0])
	report(b, "unchanged", costs[2], costs[0])
}

// withWarmCache runs a check once to fill its cache, and returns the same job.
func withWarmCache(b *testing.B, j job) job {
	b.Helper()
	if _, err := run(b.Context(), j.dir, j.commands[0], false); err != nil {
		b.Fatal(err)
	}
	return j
}

func BenchmarkKustomizations(b *testing.B) {
	dir, folders := generateOverlays(b, 180)
	loop := job{dir: dir}
	for _, folder := range folders {
		loop.commands = append(loop.commands, kustomizeBuild(folder))
	}
	compareWithLoop(b, loop)
}

func BenchmarkCharts(b *testing.B) {
	dir, folders := generateCharts(b, 50)
	loop := job{dir: dir}
	for _, folder := range folders {
		loop.commands = append(loop.commands, helmTemplate(folder))
	}
	compareWithLoop(b, loop)
}

// BenchmarkRepository measures the repository that -repo names. The loop renders only the apps that kubeheft can check
// offline with an empty cache, so that helm and kustomize do not download anything either.
func BenchmarkRepository(b *testing.B) {
	if *repository == "" {
		b.Skip("-repo names none")
	}
	apps := renderLoop(b)
	fmt.Printf("The loop renders %d apps.\n", len(apps.commands))
	compareWithLoop(b, apps)
}

// BenchmarkEveryKustomization gives both sides every kustomization that builds offline, bases too, as a script would that cannot tell bases from apps.
func BenchmarkEveryKustomization(b *testing.B) {
	if *repository == "" {
		b.Skip("-repo names none")
	}
	var folders []string
	err := fs.WalkDir(os.DirFS(*repository), ".", func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "kustomization.yaml" {
			folders = append(folders, "./"+file)
		}
		return err
	})
	if err != nil {
		b.Fatal(err)
	}
	if len(folders) == 0 {
		b.Skip("the repository has no kustomization")
	}
	every := renderLoop(b, folders...)
	fmt.Printf("The loop builds %d of the %d kustomizations.\n", len(every.commands), len(folders))
	var named []string
	for _, command := range every.commands {
		named = append(named, command[len(command)-1])
	}
	compareWithLoop(b, every, named...)
}

// renderLoop returns a job with one helm or kustomize command for each app under the paths. It leaves out the apps that either side cannot render.
func renderLoop(b *testing.B, paths ...string) job {
	b.Helper()
	args := checkJob(*repository, append(paths, "--no-cache", "--verdicts-only", "--format", "json")...).commands[0]
	listing := exec.CommandContext(b.Context(), args[0], args[1:]...)
	listing.Dir = *repository
	output, err := listing.Output()
	var found struct {
		Apps []struct{ Path, Source, Status string }
	}
	if err != nil || json.Unmarshal(output, &found) != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	loop := job{dir: *repository}
	for _, app := range found.Apps {
		command := map[string][]string{"helm": helmTemplate("./" + app.Path), "kustomize": kustomizeBuild("./" + app.Path)}[app.Source]
		if command == nil || app.Status != "checked" {
			continue
		}
		if _, err := run(b.Context(), *repository, command, false); err == nil {
			loop.commands = append(loop.commands, command)
		}
	}
	return loop
}

// BenchmarkChanged measures --changed for one values file. The file is edited before each run, so its app is never in the cache.
func BenchmarkChanged(b *testing.B) {
	const file = "values/tenant-250.yaml"
	for _, byArgoCD := range []bool{false, true} {
		dir, cache, edits := generateTenants(b, 500, byArgoCD), b.TempDir(), 0
		changed := checkJob(dir, "--cache-dir", cache, "--changed", file)
		changed.before = func() {
			edits++
			generatedRepo{b, dir}.write(file, "settings: {edit: number-%d}\n", edits)
		}
		costs := measure(b, job{dir: dir, commands: [][]string{helmTemplate("chart", "-f", file)}}, withWarmCache(b, changed))
		report(b, map[bool]string{false: "configured", true: "argocd"}[byArgoCD], costs[1], costs[0])
	}
}

// gatewayArgs are the arguments, for both helm and kubeheft, that render the example chart with the given number of ports.
func gatewayArgs(ports int) []string {
	return []string{"../../examples/many-ports/gateway", "--set", fmt.Sprint("tenants.count=", ports)}
}

func verdictsOnlyJob(args ...string) job {
	return checkJob(".", append(args, "--no-cache", "--verdicts-only", "--deployer", "argocd")...)
}

func BenchmarkPorts(b *testing.B) {
	cases := [][]string{gatewayArgs(10_000)}
	if *chart != "" {
		g := newRepository(b)
		g.write("ports.yaml", "ports:\n%s", repeated(10_000, "  tcp-1%04[1]d: {port: 1%04[1]d, exposedPort: 1%04[1]d, expose: {default: true}, protocol: TCP}\n"))
		cases = append(cases, []string{*chart, "-f", filepath.Join(g.dir, "ports.yaml")})
	}
	for _, args := range cases {
		withAdvice := checkJob(".", append(args, "--no-cache", "--deployer", "argocd")...)
		costs := measure(b, job{dir: ".", commands: [][]string{helmTemplate(args...)}}, verdictsOnlyJob(args...), withAdvice)
		report(b, filepath.Base(args[0])+"/verdicts", costs[1], costs[0])
		report(b, filepath.Base(args[0])+"/with-fixes", costs[2], costs[0])
	}
}

// BenchmarkTenfold compares kubeheft with itself, on an input and on one ten times as large.
func BenchmarkTenfold(b *testing.B) {
	kustomizations := func(count int) job {
		dir, _ := generateOverlays(b, count)
		return checkJob(dir, "--no-cache")
	}
	for _, input := range []struct {
		name    string
		makeJob func(size int) job
		size    int
	}{
		{"kustomizations", kustomizations, 180},
		{"applications", func(size int) job { return checkJob(generateTenants(b, size, true), "--no-cache") }, 200},
		{"objects", func(size int) job { return checkJob(generateServices(b, size), "--no-cache") }, 300},
		{"ports", func(size int) job { return verdictsOnlyJob(gatewayArgs(size)...) }, 5000},
	} {
		costs := measure(b, input.makeJob(input.size), input.makeJob(input.size*10))
		report(b, input.name, costs[1], costs[0])
	}
}
