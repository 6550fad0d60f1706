package lint

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite docs/rules.md")

func TestManualIsCurrent(t *testing.T) {
	const file = "../docs/rules.md"
	var manual strings.Builder
	manual.WriteString("# Rules\n\n<!-- Made from the rules in lint/ by `make docs`. -->\n\n")
	manual.WriteString("`kubeheft explain RULE` prints the same pages.\n\n| Rule | Holds |\n|---|---|\n")
	for _, rule := range Rules() {
		fmt.Fprintf(&manual, "| [`%s`](#%[1]s) | %s |\n", rule.ID, rule.Title)
	}
	for _, rule := range Rules() {
		fmt.Fprintf(&manual, "\n## %s\n\n%s", rule.ID, rule.Manual)
	}

	if *update {
		if err := os.WriteFile(file, []byte(manual.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	committed, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(manual.String(), string(committed)); diff != "" {
		t.Errorf("%s is out of date; run `make docs`:\n%s", file, diff)
	}
}
