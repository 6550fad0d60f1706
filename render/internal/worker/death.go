package worker

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/kubeheft/kubeheft/manifest"
)

// lastWords keeps the end of what a worker writes to standard error, or the
// line with which Go's runtime starts a crash report. It never keeps a trace.
type lastWords struct {
	mutex   sync.Mutex
	text    string
	crashed bool
}

var crashLine = regexp.MustCompile(`(?m)^(?:fatal error|panic): .*\n`)

func (w *lastWords) Write(data []byte) (int, error) {
	const kept = 4096
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.crashed {
		w.text += string(data)
		if line := crashLine.FindString(w.text); line != "" {
			w.text, w.crashed = line, true
		}
		w.text = w.text[max(0, len(w.text)-kept):]
	}
	return len(data), nil
}

func (w *lastWords) reset() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.text, w.crashed = "", false
}

// String is the last line.
func (w *lastWords) String() string {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	text := strings.TrimSpace(w.text)
	return text[strings.LastIndex(text, "\n")+1:]
}

func causeOfDeath(status int, lastLine string) *manifest.Unchecked {
	const runaway = "Look for a loop, a recursion or a YAML alias with no end."
	switch {
	case status == exitOutOfMemory || strings.Contains(lastLine, "out of memory"):
		return &manifest.Unchecked{Cause: manifest.Limit, Reason: fmt.Sprintf("rendering took more than %d GiB of memory", memoryCap>>30), Advice: runaway}
	case strings.Contains(lastLine, "stack overflow"):
		return &manifest.Unchecked{Cause: manifest.Limit, Reason: "rendering recursed without end", Advice: runaway}
	case status < 0:
		return &manifest.Unchecked{Cause: manifest.Limit, Reason: "the process that rendered it was killed", Advice: "See whether the machine ran out of memory."}
	default:
		return &manifest.Unchecked{
			Cause:  manifest.RenderError,
			Reason: "the renderer stopped: " + lastLine,
			Advice: "See whether helm or kustomize stops on it too. If not, please report it to kubeheft.",
		}
	}
}

func timedOut(timeout time.Duration) *manifest.Unchecked {
	return &manifest.Unchecked{
		Cause:  manifest.Limit,
		Reason: fmt.Sprintf("rendering took longer than %s", timeout),
		Advice: "Look for a loop with no end, or raise --timeout.",
	}
}
