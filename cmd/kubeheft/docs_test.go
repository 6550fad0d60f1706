package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestDocsShowRealOutput runs each console block of the docs. A line of "..." stands for any lines.
func TestDocsShowRealOutput(t *testing.T) {
	t.Chdir("../..")
	pages, err := filepath.Glob("docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	block := regexp.MustCompile("(?s)```console\n\\$ (?:kubeheft|go run ./cmd/kubeheft) ([^\n]*)\n(.*?)```")
	ran := 0
	for _, page := range append(pages, "README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, example := range block.FindAllStringSubmatch(string(text), -1) {
			ran++
			output, _ := exec.CommandContext(t.Context(), "kubeheft", strings.Fields(example[1])...).CombinedOutput()
			shown := strings.ReplaceAll(regexp.QuoteMeta(example[2]), "\\.\\.\\.\n", "(?:.*\n)*")
			if !regexp.MustCompile(`\A` + shown + `\z`).Match(output) {
				t.Errorf("%s: kubeheft %s prints\n%s", page, example[1], output)
			}
		}
	}
	if ran == 0 {
		t.Error("the docs show no command")
	}
}
