package lint

import (
	"slices"

	"github.com/kubeheft/kubeheft/manifest"
)

// clusterKey is the same for the apps that are known to share a cluster. Any other app is alone.
type clusterKey struct {
	cluster, loneApp string
}

func clusterOf(app *manifest.App) clusterKey {
	if app.SharesCluster {
		return clusterKey{cluster: app.Cluster.Name}
	}
	return clusterKey{loneApp: app.ID}
}

// measureClusters runs the rules that look across objects, on each cluster's.
func measureClusters(subjects []subject) []measurement {
	var keys []clusterKey
	members := map[clusterKey][]subject{}
	for _, s := range subjects {
		key := clusterOf(s.app)
		if members[key] == nil {
			keys = append(keys, key)
		}
		members[key] = append(members[key], s)
	}

	var all []measurement
	for _, key := range keys {
		held := lastOfEachName(members[key])
		for _, rule := range Rules() {
			if rule.ofCluster != nil {
				all = append(all, signed(rule, rule.ofCluster(held))...)
			}
		}
	}
	return all
}

// lastOfEachName drops an object that a later one overwrites, which is not in
// the cluster beside it. A workload stays, since its pods may have run by then.
func lastOfEachName(subjects []subject) []subject {
	last := map[manifest.Ref]int{}
	for i, s := range subjects {
		if s.lasting {
			last[s.ref] = i
		}
	}
	var held []subject
	for i, s := range subjects {
		if last[s.ref] == i || !s.lasting || !slices.Contains([]string{"Service", "ConfigMap", "Secret"}, s.ref.Kind) {
			held = append(held, s)
		}
	}
	return held
}
