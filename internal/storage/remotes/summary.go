package remotes

import (
	"fmt"
	"strings"
	"time"

	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/internal/output/sanitize"
)

// Summary says how much was removed from the cache in dir, and how much is left. For a dry run, it also names each
// source that would be removed.
func (p Pruned) Summary(dir string, dryRun bool) string {
	var text strings.Builder
	removed, kept := "Removed", "Kept"
	if dryRun {
		removed, kept = "Would remove", "Would keep"
		for _, source := range p.Removed {
			fmt.Fprintf(&text, "%9s  last used %s  %s\n", humanize.Bytes(source.Bytes), source.LastUsed.Format(time.DateOnly), sanitize.Line(source.Description))
		}
	}
	fmt.Fprintf(&text, "%s %s (%s) from %s.\n", removed, humanize.Plural(len(p.Removed), "remote source"), humanize.Bytes(totalBytes(p.Removed)), sanitize.Line(dir))
	fmt.Fprintf(&text, "%s %s (%s)", kept, humanize.Comma(int64(len(p.Kept))), humanize.Bytes(totalBytes(p.Kept)))
	if p.InUse > 0 {
		fmt.Fprintf(&text, ", including %s that another run is using", humanize.Comma(int64(p.InUse)))
	}
	return text.String() + ".\n"
}
