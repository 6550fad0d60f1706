package lint

import (
	"cmp"
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
)

// pairingCandidate is a result of the base or of head that is looking for its counterpart on the other side.
type pairingCandidate struct {
	*manifest.Result
	// identity has the id that the result's app has at the base, so that it is equal on both sides when an app is renamed.
	identity manifest.Identity
	app      manifest.App
	isBase   bool
	// appIsUnpaired is set when the other side does not have the app: head has removed it, or has added it.
	appIsUnpaired bool
	// nameMayDiffer is set when the object may have any name on the other side: its app is renamed, or generates random names.
	nameMayDiffer bool
}

// isClusterWide is true for a cluster's total and for a conflict. Which object such a result names depends on the cluster's other objects.
func (c pairingCandidate) isClusterWide() bool {
	return c.IsClusterTotal() || RuleByID(c.Rule).findsConflicts
}

// pairingKey is equal for two results that a pairing takes to be about the same thing.
type pairingKey struct {
	manifest.Identity
	// tieBreaker chooses among several results with one identity.
	tieBreaker string
}

// pairing is one way in which a result of head and a result of the base can be about the same thing.
type pairing struct {
	// key reports false if the pairing does not apply to the candidate.
	key func(pairingCandidate) (pairingKey, bool)
	// isExact is set when the pairing needs the same object in the same app.
	isExact bool
}

// pairings are tried in this order, strictest first.
var pairings = []pairing{
	{key: byIdentityAndSummary, isExact: true},
	{key: byIdentity, isExact: true},
	{key: byCluster},
	{key: byAnyNode},
	{key: byNameWithoutRelease},
	// Any move but these three may be from staging to production, where the object's errors are new.
	{key: byMoveWithinCluster},
	{key: byMoveOutOfRemovedApp},
	{key: byMoveIntoAddedApp},
	{key: byKind},
}

// byIdentityAndSummary pairs the unchanged results first, in case several have one identity.
// It only tests whether two summaries are equal. One program has written both, so their wording does not matter.
func byIdentityAndSummary(c pairingCandidate) (pairingKey, bool) {
	return pairingKey{Identity: c.identity, tieBreaker: c.Summary}, true
}

func byIdentity(c pairingCandidate) (pairingKey, bool) {
	return pairingKey{Identity: c.identity}, true
}

// byCluster pairs a cluster's totals and conflicts, whichever app and object they are reported on.
func byCluster(c pairingCandidate) (pairingKey, bool) {
	return pairingKey{Identity: c.identity.ClusterWide(c.app)}, c.isClusterWide()
}

// byAnyNode pairs a workload's shortage, or a total, whichever nodes it names. Those change when a node is added or renamed.
func byAnyNode(c pairingCandidate) (pairingKey, bool) {
	id := c.identity
	if c.IsClusterTotal() {
		id = id.ClusterWide(c.app)
		id.Aspect = string(c.Unit)
	}
	id.Node = ""
	return pairingKey{Identity: id}, c.Node != "" && c.Severity != manifest.OK
}

// byNameWithoutRelease pairs the objects of an app whose namespace or release name has changed.
func byNameWithoutRelease(c pairingCandidate) (pairingKey, bool) {
	id := c.identity
	id.Namespace, id.Name, id.Container = "", withoutReleaseName(id.Name, c.app), withoutReleaseName(id.Container, c.app)
	return pairingKey{Identity: id}, true
}

// byMoveWithinCluster pairs an object that has moved between two apps that are known to share a cluster.
func byMoveWithinCluster(c pairingCandidate) (pairingKey, bool) {
	return keyInAnyApp(c), c.Object != nil && c.app.SharesCluster
}

// byMoveOutOfRemovedApp pairs an object of an app that head has removed with the same object in any app of head.
func byMoveOutOfRemovedApp(c pairingCandidate) (pairingKey, bool) {
	return keyInAnyApp(c), c.Object != nil && (!c.isBase || c.appIsUnpaired)
}

// byMoveIntoAddedApp pairs an object of an app that head has added with the same object in any app of the base.
func byMoveIntoAddedApp(c pairingCandidate) (pairingKey, bool) {
	return keyInAnyApp(c), c.Object != nil && (c.isBase || c.appIsUnpaired)
}

// keyInAnyApp is the candidate's identity with its cluster in place of its app.
func keyInAnyApp(c pairingCandidate) pairingKey {
	id := c.identity
	id.App = c.app.Cluster.Name
	return pairingKey{Identity: id}
}

// byKind pairs objects of one kind in one app, in their order, where names cannot be relied on.
func byKind(c pairingCandidate) (pairingKey, bool) {
	id := c.identity
	id.Namespace, id.Name = "", ""
	return pairingKey{Identity: id}, c.nameMayDiffer
}

// pairResults returns, for each result of head, the base's result about the same thing, or nil. It also returns the base's results that are left over.
func (c *comparer) pairResults() (counterparts []*manifest.Result, unpaired []manifest.Result) {
	headIDs := c.headIDs()
	base, head := c.baseCandidates(headIDs), c.headCandidates()
	counterparts = make([]*manifest.Result, len(head))
	isPaired := map[*manifest.Result]bool{}
	for _, pairing := range pairings {
		available := map[pairingKey][]*manifest.Result{}
		for _, candidate := range base {
			key, applies := pairing.key(candidate)
			if !applies {
				continue
			}
			// A result that head does not report, such as an ignored one, may still be there. If a looser
			// pairing could take it, a new copy of a broken object would pass for the original.
			if pairing.isExact || candidate.isClusterWide() || c.headWouldReport(*candidate.Result, headIDs) {
				available[key] = append(available[key], candidate.Result)
			}
		}
		for i, candidate := range head {
			if counterparts[i] != nil {
				continue
			}
			if key, applies := pairing.key(candidate); applies && len(available[key]) > 0 {
				counterparts[i], available[key] = available[key][0], available[key][1:]
				isPaired[counterparts[i]] = true
			}
		}
		base = slices.DeleteFunc(base, func(candidate pairingCandidate) bool { return isPaired[candidate.Result] })
	}
	for _, candidate := range base {
		unpaired = append(unpaired, *candidate.Result)
	}
	return counterparts, unpaired
}

func (c *comparer) baseCandidates(headIDs map[string]string) []pairingCandidate {
	candidates := make([]pairingCandidate, 0, len(c.baseReport.Results))
	for i, result := range c.baseReport.Results {
		candidate := newPairingCandidate(&c.baseReport.Results[i], c.baseApps[result.App])
		headID := headIDs[result.App]
		candidate.isBase = true
		candidate.appIsUnpaired = headID == ""
		candidate.nameMayDiffer = c.isRenamed(headID) || c.randomNames[appPart{app: headID, kind: candidate.identity.Kind}]
		candidates = append(candidates, candidate)
	}
	return candidates
}

func (c *comparer) headCandidates() []pairingCandidate {
	candidates := make([]pairingCandidate, 0, len(c.report.Results))
	for i, result := range c.report.Results {
		candidate := newPairingCandidate(&c.report.Results[i], c.headApps[result.App])
		baseID := c.baseIDs[result.App]
		candidate.identity.App = cmp.Or(baseID, result.App)
		candidate.appIsUnpaired = baseID == ""
		candidate.nameMayDiffer = c.isRenamed(result.App) || c.randomNames[partOf(result)]
		candidates = append(candidates, candidate)
	}
	return candidates
}

// newPairingCandidate takes a nil status for a result that is about the configuration, and so has no app.
func newPairingCandidate(result *manifest.Result, status *manifest.AppStatus) pairingCandidate {
	candidate := pairingCandidate{Result: result, identity: result.Identity()}
	if status != nil {
		candidate.app = status.App
	}
	return candidate
}
