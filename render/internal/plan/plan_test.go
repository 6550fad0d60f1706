package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kubeheft/kubeheft/render/internal/discover"
	"github.com/kubeheft/kubeheft/render/internal/files"
)

func TestASearchThatTakesTooLongIsAnError(t *testing.T) {
	// Each pattern is tried on each file, which would take minutes.
	content := map[string]string{".gitignore": strings.Repeat("**/a*a*a*a*c/**/b\n", 200_000)}
	for i := range 1000 {
		content[fmt.Sprintf("aaaaaaaaaaaaaaaaaaaaaaaa%d.yaml", i)] = ""
	}
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, text := range content {
		if err == nil {
			err = os.WriteFile(filepath.Join(root, name), []byte(text), 0o600)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = Inventory(t.Context(), Request{Tree: &files.Tree{Root: root}, Query: discover.Query{Paths: []string{"."}}, TimeToFind: 100 * time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "finding the apps took longer than 100ms") {
		t.Errorf("the error is %v", err)
	}
}
