//go:build linux

package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// ending is a run with a temporary folder of its own, by whose name its processes can be told too.
type ending struct {
	*exec.Cmd
	scratch string
	stderr  bytes.Buffer
}

func newEnding(t *testing.T, files map[string]string, args ...string) *ending {
	t.Helper()
	e := &ending{Cmd: exec.CommandContext(t.Context(), "kubeheft", args...), scratch: t.TempDir()}
	e.Dir, e.Stderr = newRepository(t, files), &e.stderr
	e.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GIT_CONFIG_NOSYSTEM=1", "TMPDIR=" + e.scratch, "GORACE=" + os.Getenv("GORACE")}
	return e
}

// processes lists the commands of those that the run has started, and its own.
func (e *ending) processes() (found []string) {
	files, _ := filepath.Glob("/proc/[0-9]*/environ")
	for _, file := range files {
		if environment, _ := os.ReadFile(file); bytes.Contains(environment, []byte("TMPDIR="+e.scratch+"\x00")) {
			command, _ := os.ReadFile(filepath.Join(filepath.Dir(file), "cmdline"))
			found = append(found, string(command))
		}
	}
	return found
}

// eventually gives up before a stalled git would end by itself.
func eventually(holds func() bool) bool {
	for start := time.Now(); time.Since(start) < 25*time.Second; {
		if holds() {
			return true
		}
		time.Sleep(50 * time.Millisecond)
	}
	return false
}

func (e *ending) start(t *testing.T) {
	t.Helper()
	if err := e.Start(); err != nil {
		t.Fatal(err)
	}
}

func (e *ending) wantClean(t *testing.T, status int, said string) {
	t.Helper()
	_ = e.Wait()
	if e.ProcessState.ExitCode() != status || !strings.Contains(e.stderr.String(), said) || said == "" && e.stderr.Len() > 0 {
		t.Errorf("%v: %v with %q, want %d with %q", e.Args, e.ProcessState, &e.stderr, status, said)
	}
	if left, _ := os.ReadDir(e.scratch); len(left) > 0 {
		t.Errorf("%v: left in the temporary folder: %v", e.Args, left)
	}
	if !eventually(func() bool { return len(e.processes()) == 0 }) {
		t.Errorf("%v: left running: %q", e.Args, e.processes())
	}
}

func TestInterruptEndsARender(t *testing.T) {
	t.Parallel()
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGHUP: 130, syscall.SIGKILL: -1} {
		e := newEnding(t, map[string]string{
			"Chart.yaml":       "{apiVersion: v2, name: a, version: 1.0.0}",
			"templates/m.yaml": "{{ $n := until 100000 }}{{ range $n }}{{ range $n }}{{ range $n }}{{ end }}{{ end }}{{ end }}",
		}, "check", "--offline", "--no-cache")
		e.start(t)
		if !eventually(func() bool { return len(e.processes()) > 1 }) {
			t.Fatal("no worker has started")
		}
		_ = e.Process.Signal(signal)
		e.wantClean(t, status, "")
	}
}

func TestInterruptEndsMeasuring(t *testing.T) {
	t.Parallel()
	var keys strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&keys, "k%d: v, ", i)
	}
	// What is fetched lies in a temporary folder, and the workers are gone once measuring starts.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "{apiVersion: v1, kind: Namespace, metadata: {name: a}}")
	}))
	defer server.Close()
	e := newEnding(t, map[string]string{
		"remote/kustomization.yaml": "resources: ['" + server.URL + "/m.yaml']",
		"slow/keys.yaml":            "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {" + keys.String() + "}}",
		"slow/pod.yaml": "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, envFrom: [" +
			strings.Repeat("{configMapRef: {name: c}}, ", 50_000) + "]}]}}",
	}, "check", "--no-cache")
	e.start(t)
	if !eventually(func() bool {
		made, _ := filepath.Glob(filepath.Join(e.scratch, "*/*/pointers/*"))
		return len(made) > 0 && len(e.processes()) == 1
	}) {
		t.Fatal("measuring has not started")
	}
	_ = e.Process.Signal(syscall.SIGINT)
	e.wantClean(t, 130, "")
}

func TestInterruptEndsAFetch(t *testing.T) {
	t.Parallel()
	for _, remote := range []string{"/m.yaml", "/repo.git//base?ref=" + strings.Repeat("a", 40)} {
		asked := make(chan bool, 9)
		silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			asked <- true
			<-r.Context().Done()
		}))
		e := newEnding(t, map[string]string{"kustomization.yaml": "resources: ['" + silent.URL + remote + "']"}, "check", "--no-cache")
		e.start(t)
		if !eventually(func() bool { return len(asked) > 0 }) {
			t.Fatal("nothing was asked for")
		}
		_ = e.Process.Signal(syscall.SIGTERM)
		e.wantClean(t, 130, "")
		silent.CloseClientConnections()
		silent.Close()
	}
}

// fixable has an object that only server-side apply takes, in an app whose Application a fix can edit.
func fixable() map[string]string {
	return map[string]string{
		".git/config": "[remote \"origin\"]\n\turl = https://example.com/a\n",
		"app.yaml": "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: a}\nspec:\n  source: {repoURL: https://example.com/a, path: a}\n" +
			"#" + strings.Repeat("x", 2000) + "\n",
		"a/m.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  text: " + strings.Repeat("x", 300_000) + "\n",
	}
}

func TestOutputThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	reader, closedPipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	reader.Close()
	defer closedPipe.Close()
	fullDisk, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer fullDisk.Close()
	for _, args := range [][]string{{"render", "--offline"}, {"check", "--offline"}, {"fix", "--offline", "--no-cache"}, {"explain"}, {"version"}, {"completion", "bash"}} {
		e := newEnding(t, fixable(), args...)
		e.Stdout = closedPipe
		e.start(t)
		e.wantClean(t, 141, "")

		e = newEnding(t, fixable(), args...)
		e.Stdout = fullDisk
		e.start(t)
		e.wantClean(t, 2, "no space left on device")
	}
}

func TestFileThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	for _, command := range []string{"fix --write", "init", "check --output json=report.json"} {
		files := fixable()
		e := newEnding(t, files)
		e.Path, e.Args = "/bin/sh", []string{"sh", "-c", "ulimit -f 0; exec kubeheft " + command + " --offline"}
		e.start(t)
		e.wantClean(t, 2, "file too large")
		for _, pattern := range []string{"*.*", "a/*"} {
			found, _ := filepath.Glob(filepath.Join(e.Dir, pattern))
			for _, file := range found {
				want, existed := files[strings.TrimPrefix(file, e.Dir+"/")]
				if content, err := os.ReadFile(file); err == nil && (!existed || string(content) != want) {
					t.Errorf("%s leaves %s with %d bytes", command, file, len(content))
				}
			}
		}
	}
}
