package report

import (
	"io"

	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/manifest"
)

// The json* types define the JSON format, which scripts depend on. Fields may be added, and none may be changed or removed.

type jsonReport struct {
	Version      int             `json:"version"`
	Apps         []jsonApp       `json:"apps"`
	Results      []jsonResult    `json:"results"`
	Ignored      int             `json:"ignored,omitempty"`
	UnreadValues []string        `json:"unreadValues,omitempty"`
	Coverage     jsonCoverage    `json:"coverage"`
	Skipped      []jsonSkipped   `json:"skipped,omitempty"`
	Comparison   *jsonComparison `json:"comparison,omitempty"`
}

type jsonApp struct {
	ID         string            `json:"id"`
	Path       string            `json:"path"`
	Source     manifest.Source   `json:"source"`
	Deployer   manifest.Deployer `json:"deployer"`
	Assumed    bool              `json:"assumed"`
	Cluster    string            `json:"cluster"`
	Namespace  string            `json:"namespace"`
	Objects    int               `json:"objects"`
	Status     string            `json:"status"`
	Cause      manifest.Cause    `json:"cause,omitempty"`
	Reason     string            `json:"reason,omitempty"`
	Advice     string            `json:"advice,omitempty"`
	Location   *jsonLocation     `json:"location,omitempty"`
	Accepted   bool              `json:"accepted,omitempty"`
	Notes      []string          `json:"notes,omitempty"`
	DeclaredBy *jsonDeclaration  `json:"declaredBy,omitempty"`
	Remotes    []jsonRemote      `json:"remotes,omitempty"`
	Cure       *jsonFixSet       `json:"cure,omitempty"`
	BaseID     string            `json:"baseId,omitempty"`
	Inherited  bool              `json:"inherited,omitempty"`
}

type jsonDeclaration struct {
	jsonRef
	Location jsonLocation `json:"location"`
}

type jsonRemote struct {
	Kind     manifest.RemoteKind `json:"kind"`
	URL      string              `json:"url"`
	Chart    string              `json:"chart,omitempty"`
	Version  string              `json:"version,omitempty"`
	Resolved string              `json:"resolved"`
}

type jsonResult struct {
	Rule     string            `json:"rule"`
	App      string            `json:"app"`
	Severity manifest.Severity `json:"severity"`
	Phase    manifest.Phase    `json:"phase,omitempty"`
	Message  string            `json:"message"`
	jsonSubject
	*jsonFigure
	Method       manifest.Method           `json:"method,omitempty"`
	ByMethod     map[manifest.Method]int64 `json:"byMethod,omitempty"`
	RefusedBy    []manifest.Method         `json:"refusedBy,omitempty"`
	ClusterError string                    `json:"clusterError,omitempty"`
	Location     *jsonLocation             `json:"location,omitempty"`
	jsonAdvice
	jsonChange
}

// jsonSubject says what a result, or a series of them, is about.
type jsonSubject struct {
	Object    *jsonRef `json:"object,omitempty"`
	Owner     *jsonRef `json:"owner,omitempty"`
	Container string   `json:"container,omitempty"`
	Node      string   `json:"node,omitempty"`
	Field     string   `json:"field,omitempty"`
}

type jsonFigure struct {
	Used     int64         `json:"used"`
	Limit    int64         `json:"limit"`
	Budget   bool          `json:"budget,omitempty"`
	Unit     manifest.Unit `json:"unit"`
	Exact    bool          `json:"exact"`
	Estimate string        `json:"estimate,omitempty"`
}

type jsonRef struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

type jsonLocation struct {
	File string `json:"file"`
	Line int    `json:"line,omitempty"`
}

type jsonSkipped struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

func writeJSON(w io.Writer, report manifest.Report) error {
	document := jsonReport{Version: 1, Apps: []jsonApp{}, Results: []jsonResult{}, Ignored: report.Ignored, UnreadValues: report.UnreadValues}
	for _, status := range report.Apps {
		document.Apps = append(document.Apps, appAsJSON(status))
	}
	for _, result := range report.Results {
		document.Results = append(document.Results, resultAsJSON(result))
	}
	for _, skipped := range report.Skipped {
		document.Skipped = append(document.Skipped, jsonSkipped(skipped))
	}
	document.Coverage, document.Comparison = coverageAsJSON(report.Coverage), comparisonAsJSON(report.Comparison)
	return encodeJSON(w, document)
}

func appAsJSON(status manifest.AppStatus) jsonApp {
	app := status.App
	converted := jsonApp{
		ID: app.ID, Path: app.Path, Source: app.Source, Deployer: app.Deployer, Assumed: app.Assumed,
		Cluster: app.Cluster.Name, Namespace: app.Namespace, Objects: status.Objects, Status: "checked", Notes: status.Notes,
		Cure: fixSetAsJSON(status.Cure), BaseID: status.BaseID, Inherited: status.Inherited,
	}
	if declaration := app.Declaration; declaration != nil {
		converted.DeclaredBy = &jsonDeclaration{jsonRef(declaration.Ref), jsonLocation(declaration.Location)}
	}
	for _, remote := range status.Remotes {
		converted.Remotes = append(converted.Remotes, jsonRemote{remote.Kind, remote.URL, remote.Chart, remote.Version, remote.To})
	}
	if unchecked := status.Unchecked; unchecked != nil {
		converted.Status, converted.Cause, converted.Accepted = "unchecked", unchecked.Cause, status.Accepted
		converted.Reason, converted.Advice, converted.Location = unchecked.Error(), unchecked.Advice, locationAsJSON(unchecked.Location)
	}
	return converted
}

func resultAsJSON(r manifest.Result) jsonResult {
	converted := jsonResult{
		Rule: r.Rule, App: r.App, Severity: r.Severity, Phase: r.Phase, Message: message(r),
		jsonSubject: jsonSubject{
			Object: (*jsonRef)(r.Object), Owner: (*jsonRef)(r.Owner), Container: r.Container, Node: r.Node, Field: nested.Path(r.Field).String(),
		},
		Method: r.Method, ByMethod: r.ByMethod, RefusedBy: r.RefusedBy, ClusterError: r.Refusal, Location: locationAsJSON(r.Location),
		jsonAdvice: adviceAsJSON(r), jsonChange: changeAsJSON(r),
	}
	if r.Unit != "" {
		converted.jsonFigure = &jsonFigure{Used: r.Used, Limit: r.Limit, Budget: r.Budget, Unit: r.Unit, Exact: r.Estimate == "", Estimate: r.Estimate}
	}
	return converted
}

func locationAsJSON(location manifest.Location) *jsonLocation {
	if location.File == "" {
		return nil
	}
	return (*jsonLocation)(&location)
}

// message joins a result's summary, detail, advice and the cluster's error into one paragraph.
func message(r manifest.Result) string {
	sentences := []string{r.Summary, r.Detail, r.Advice}
	if r.Refusal != "" {
		sentences = append(sentences, refusalPrefix+r.Refusal)
	}
	return humanize.Paragraph(sentences...)
}
