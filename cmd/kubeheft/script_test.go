package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"kubeheft": main})
}

// TestScripts runs each file in testdata/script: a small repository, commands, and what they must print.
func TestScripts(t *testing.T) {
	examples, err := filepath.Abs("../../examples")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "../../testdata/script",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("EXAMPLES", examples)
			// No script reaches the network, but for those that start a server and say so.
			env.Setenv("KUBEHEFT_OFFLINE", "1")
			env.Setenv("HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("GIT_CONFIG_NOSYSTEM", "1")
			for _, who := range []string{"AUTHOR", "COMMITTER"} {
				env.Setenv("GIT_"+who+"_NAME", "test")
				env.Setenv("GIT_"+who+"_EMAIL", "test@example.com")
			}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits":   exits,
			"digest":  digest,
			"fill":    fill,
			"pack":    pack,
			"resave":  resave,
			"tree":    tree,
			"age":     age,
			"serve":   serve,
			"server":  control,
			"commit":  commit,
			"revert":  revert,
			"moved":   moved,
			"github":  github,
			"step":    step,
			"capture": capture,
		},
	})
}

// exits STATUS ARG... runs kubeheft and wants exactly that status, and no stack trace.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec("kubeheft", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
	if strings.Contains(ts.ReadFile("stdout")+ts.ReadFile("stderr"), "goroutine ") {
		ts.Fatalf("a stack trace reached the user")
	}
}

// digest STATUS ARG... is `exits STATUS check --format json ARG...`, with a line for each app and result as its output.
func digest(ts *testscript.TestScript, _ bool, args []string) {
	exits(ts, false, append([]string{args[0], "check", "--format", "json"}, args[1:]...))
	type place struct {
		File string
		Line int
	}
	var report struct {
		Apps []struct {
			ID, Source, Deployer, Cluster, Status, Cause, Reason string
			Assumed                                              bool
			Objects                                              int
		}
		Results []struct {
			Rule, App, Severity, Container string
			Object                         struct{ Kind, Namespace, Name string }
			Used, Limit                    int64
			Exact                          bool
			Location                       place
		}
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &report))
	for _, app := range report.Apps {
		if app.Assumed {
			app.Deployer += "?"
		}
		outcome := strconv.Itoa(app.Objects)
		if app.Status != "checked" {
			outcome = fmt.Sprintf("%s %s: %s", app.Status, app.Cause, app.Reason)
		}
		fmt.Fprintf(ts.Stdout(), "app %s %s %s %s %s\n", app.ID, app.Source, app.Deployer, app.Cluster, outcome)
	}
	for _, r := range report.Results {
		name := strings.Trim(r.Object.Namespace+"/"+r.Object.Name+"/"+r.Container, "/")
		about := map[bool]string{false: "~"}[r.Exact]
		fmt.Fprintf(ts.Stdout(), "%s %s %s %s %s %s%d/%d %s:%d\n",
			r.Severity, r.Rule, r.App, r.Object.Kind, name, about, r.Used, r.Limit, r.Location.File, r.Location.Line)
	}
}

var repetition = regexp.MustCompile(`(?s)«(.*?)×(\w+)»`)

// fill FROM TO [NAME=COUNT]... copies a file, with each «text×COUNT» repeated. In the text,
// # stands for a counter from 10000, and ? for a letter that does not compress.
func fill(ts *testscript.TestScript, _ bool, args []string) {
	counts := map[string]string{}
	for _, assignment := range args[2:] {
		name, count, _ := strings.Cut(assignment, "=")
		counts[name] = count
	}
	random := rand.New(rand.NewPCG(1, 2))
	filled := repetition.ReplaceAllStringFunc(ts.ReadFile(args[0]), func(match string) string {
		parts := repetition.FindStringSubmatch(match)
		if count, named := counts[parts[2]]; named {
			parts[2] = count
		}
		count, err := strconv.Atoi(parts[2])
		ts.Check(err)
		var text strings.Builder
		for i := range count {
			text.WriteString(strings.ReplaceAll(strings.ReplaceAll(parts[1], "#", strconv.Itoa(10000+i)), "?", string(rune('a'+random.IntN(26)))))
		}
		return text.String()
	})
	writeFile(ts, args[1], []byte(filled))
}

func writeFile(ts *testscript.TestScript, name string, data []byte) {
	ts.Check(os.MkdirAll(filepath.Dir(ts.MkAbs(name)), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(name), data, 0o644))
}

// pack DIR ARCHIVE replaces a chart's folder with an archive of it.
func pack(ts *testscript.TestScript, _ bool, args []string) {
	var archive bytes.Buffer
	compressed := gzip.NewWriter(&archive)
	packed := tar.NewWriter(compressed)
	chart := os.DirFS(ts.MkAbs(args[0]))
	ts.Check(fs.WalkDir(chart, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(chart, name)
		ts.Check(err)
		ts.Check(packed.WriteHeader(&tar.Header{Name: "chart/" + name, Mode: 0o644, Size: int64(len(data))}))
		_, err = packed.Write(data)
		return err
	}))
	ts.Check(errors.Join(packed.Close(), compressed.Close(), os.RemoveAll(ts.MkAbs(args[0]))))
	writeFile(ts, args[1], archive.Bytes())
}

// resave FORM FROM TO writes a file as another editor would: bom, crlf, utf16 or no-newline.
func resave(ts *testscript.TestScript, _ bool, args []string) {
	text := ts.ReadFile(args[1])
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	saved, known := map[string]string{
		"bom": "\uFEFF" + text, "crlf": strings.ReplaceAll(text, "\n", "\r\n"), "utf16": string(wide), "no-newline": strings.TrimRight(text, "\n"),
	}[args[0]]
	if !known {
		ts.Fatalf("unknown form %q", args[0])
	}
	writeFile(ts, args[2], []byte(saved))
}

// tree DIR prints everything under a folder, with its size and time.
func tree(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(fs.WalkDir(os.DirFS(ts.MkAbs(args[0])), ".", func(name string, entry fs.DirEntry, err error) error {
		ts.Check(err)
		info, err := entry.Info()
		ts.Check(err)
		_, err = fmt.Fprintln(ts.Stdout(), name, info.Size(), info.ModTime())
		return err
	}))
}

// age DIR DAYS makes everything under a folder older by that many days, but for symbolic links.
func age(ts *testscript.TestScript, _ bool, args []string) {
	days, err := strconv.Atoi(args[1])
	ts.Check(err)
	ts.Check(filepath.WalkDir(ts.MkAbs(args[0]), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		ts.Check(err)
		return os.Chtimes(path, time.Time{}, info.ModTime().AddDate(0, 0, -days))
	}))
}
