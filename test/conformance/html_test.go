//go:build conformance && linux

package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func htmlReport(t *testing.T, args ...string) string {
	t.Helper()
	page := must(runIsolated(t, nil, kubeheft, append([]string{"check", "--format", "html", "--fail-on", "never"}, args...)...))(t)
	return writeFile(t, t.TempDir(), "report.html", string(page))
}

// markup is an object name that would close the page's script and run its own, if the report did not escape it.
const markup = `</script><img src=x onerror="document.title='run'">`

// lowestContrast is JavaScript that computes the lowest WCAG contrast ratio between any text on the page and its background.
const lowestContrast = `(() => {
	const luminance = colour => colour.match(/[\d.]+/g).slice(0, 3).map(c => c / 255).map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
		.reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
	const behind = e => (colour => colour.endsWith(", 0)") ? behind(e.parentElement) : colour)(getComputedStyle(e).backgroundColor);
	return Math.min(...[...document.querySelectorAll("body *:not(script)")].filter(e => e.textContent.trim())
		.map(e => [getComputedStyle(e).color, behind(e)].map(luminance)).map(pair => Math.max(...pair) / Math.min(...pair)));
})()`

func TestHTMLReportInABrowser(t *testing.T) {
	t.Parallel()
	// The object has 300,000 bytes: two thirds in one string, and the rest in a map of nine strings.
	text := func(n int) string { return strings.Repeat("a", n) }
	var small []string
	for i := range 9 {
		small = append(small, fmt.Sprintf(`"k%d": %q`, i, text(11_000)))
	}
	page := htmlReport(t, "--deployer", "kubectl", writeFile(t, t.TempDir(), "thing.json", fmt.Sprintf(
		`{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": %q}, "spec": {%[1]q: %q, "many": {%s}}}`,
		markup, text(200_000), strings.Join(small, ", "))))
	b := startBrowser(t)
	b.open(page, 1200, 800)
	want := func(what, expression, value string) {
		t.Helper()
		if got := b.eval(expression); got != value {
			t.Errorf("%s is %q, want %q", what, got, value)
		}
	}
	const focused, trail = `document.activeElement.querySelector("b").textContent`, `document.querySelectorAll(".trail button").length`

	want("the first gauge", `(g => g.ariaLabel + g.ariaValueNow)(document.querySelector("[role=meter]"))`, "annotation-size100")
	want("the gauge of a limit that is not reached", `Math.round(document.querySelector("[aria-label=etcd-request]").ariaValueNow)`, "38")
	want("the number of images", `document.images.length`, "0")
	want("the object's name", `document.querySelector(".subject").textContent`, "Thing default/"+markup)
	want("the largest tile's share of the area, in percent",
		`Math.round((e => e.offsetWidth * e.offsetHeight / e.parentNode.offsetWidth / e.parentNode.offsetHeight * 100)(document.querySelector(".tile")))`, "67")

	for tabs := 0; b.eval(`document.activeElement.matches(".tile")`) != "true"; tabs++ {
		b.press("Tab")
		if tabs > 10 {
			t.Fatal("Tab does not reach the treemap")
		}
	}
	b.press("ArrowRight")
	want("the tile after the first", focused, ".spec.many")
	b.press("Enter")
	want("the depth after Enter", trail, "2")
	want("the number of tiles inside", `document.querySelector(".tiles").children.length`, "9")
	b.press("End")
	want("the last tile", focused, ".k8")
	want("its caption", `document.querySelector(".caption").textContent`, ".k8: 10.8 KiB · 4% · "+b.eval(`document.querySelector("code").textContent`))
	b.press("Escape")
	want("the depth after Escape", trail, "1")
	want("the tile that was left", focused, ".spec.many")
	b.press("Tab")
	want("being past the treemap after one more Tab", `document.activeElement.tagName`, "SUMMARY")

	for scheme, isDark := range map[string]string{"light": "false", "dark": "true"} {
		b.setColorScheme(scheme)
		want("a dark page in the "+scheme+" scheme", `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] < 128`, isDark)
		want("enough contrast in the "+scheme+" scheme", lowestContrast+" >= 4.5", "true")
	}
	b.open(page, 360, 700)
	want("fitting a narrow window", `document.documentElement.scrollWidth <= 360`, "true")
	for _, address := range b.requests {
		if address != "file://"+page {
			t.Errorf("the page asks for %s", address)
		}
	}
	if len(b.pageErrors) > 0 {
		t.Errorf("the browser complains: %s", b.pageErrors)
	}

	if *update {
		b.setColorScheme("light")
		b.open(htmlReport(t, "../../examples/many-ports"), 1200, 1130)
		must(0, os.WriteFile("../../docs/report.png", b.screenshot(), 0o644))(t)
	}
}

func TestFoldedFindingInABrowser(t *testing.T) {
	t.Parallel()
	var objects strings.Builder
	for i := range 30 {
		fmt.Fprintf(&objects, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: m%d}, data: {k: %s}}\n", i, strings.Repeat("a", 200+i))
	}
	// This object is over its limit by less than any of the others, so its finding is the last of the folded ones.
	fmt.Fprintf(&objects, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: last, annotations: {k: %s}}}\n", strings.Repeat("a", 1100))
	b := startBrowser(t)
	b.open(htmlReport(t, "--limit", "data=100", "--limit", "annotations=1000", "--deployer", "kubectl-ssa", writeFile(t, t.TempDir(), "maps.yaml", objects.String())), 1200, 800)
	const drawn = `document.querySelectorAll(".tiles").length`
	if got := b.eval(drawn); got != "5" {
		t.Errorf("%s treemaps are drawn at first, want those of the five open findings", got)
	}
	const link = `document.querySelector("[aria-label=annotation-size] + a")`
	if got := b.eval(`document.querySelector(` + link + `.hash).checkVisibility()`); got != "false" {
		t.Fatalf("the gauge must link to a folded finding, but checkVisibility() of the finding is %q", got)
	}
	b.eval(link + `.click()`)
	for deadline := time.Now().Add(waitTimeout); b.eval(drawn) != "6"; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the link does not open the finding and draw its treemap")
		}
	}
	if got := b.eval(`document.querySelector(":target .tile").offsetWidth > 100`); got != "true" || len(b.pageErrors) > 0 {
		t.Errorf("its tile is not to be seen, or the browser complains: %s", b.pageErrors)
	}
}
