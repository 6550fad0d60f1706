package lint

import (
	"context"
	"slices"

	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/internal/nodes/schedule"
	"github.com/kubeheft/kubeheft/manifest"
)

// clusterKey is equal for the apps that are known to share a cluster. Any other app has a key of its own.
type clusterKey struct {
	cluster, loneApp string
}

func clusterOf(app *manifest.App) clusterKey {
	if app.SharesCluster {
		return clusterKey{cluster: app.Cluster.Name}
	}
	return clusterKey{loneApp: app.ID}
}

// measureClusters runs the cluster-wide rules on the objects of each cluster. It also returns the clusters for which they took too long.
func measureClusters(objects []appObject, policy Policy) (all []measurement, timedOut map[clusterKey]bool) {
	var keys []clusterKey
	objectsByCluster := map[clusterKey][]appObject{}
	for _, o := range objects {
		key := clusterOf(o.app)
		if objectsByCluster[key] == nil {
			keys = append(keys, key)
		}
		objectsByCluster[key] = append(objectsByCluster[key], o)
	}

	timedOut = map[clusterKey]bool{}
	for _, key := range keys {
		measurements, isDone := runWithin(policy.context(), &sharedTimeout{limit: policy.Timeout}, func(ctx context.Context) []measurement {
			return measureCluster(ctx, objectsByCluster[key], policy)
		})
		if isDone {
			all = append(all, measurements...)
		}
		timedOut[key] = !isDone
	}
	return all, timedOut
}

// measureCluster takes the objects of one cluster.
func measureCluster(ctx context.Context, objects []appObject, policy Policy) []measurement {
	objects = withoutOverwritten(objects)
	cluster := policy.Clusters[objects[0].app.Cluster.Name]
	withSnapshot := append(snapshotServices(cluster, objects), objects...)
	workloads := newClusterWorkloads(ctx, cluster, objects)
	namespaces := limitedNamespaces(cluster, objects, policy.Live)
	containers := containerExecs(ctx, withSnapshot)
	var all []measurement
	for rule := range execution.While(ctx, allRules) {
		if rule.ofContainer != nil {
			all = slices.Grow(all, len(containers))
			for _, container := range containers {
				all = append(all, withRuleID(rule, []measurement{rule.ofContainer(container)})...)
			}
		}
		if rule.ofNamespace != nil {
			for namespace := range execution.While(ctx, namespaces) {
				all = append(all, withRuleID(rule, rule.ofNamespace(namespace))...)
			}
		}
		if rule.ofCluster != nil {
			all = append(all, withRuleID(rule, rule.ofCluster(withSnapshot))...)
		}
		if rule.ofNodes != nil && workloads != nil {
			all = append(all, withRuleID(rule, rule.ofNodes(workloads))...)
		}
	}
	return all
}

// withoutOverwritten drops each Service, ConfigMap and Secret that a later object of the same name overwrites.
// An overwritten workload stays, since its pods may have started before it was overwritten.
func withoutOverwritten(objects []appObject) []appObject {
	lastIndex := map[manifest.Ref]int{}
	for i, o := range objects {
		if o.isLasting {
			lastIndex[o.ref] = i
		}
	}
	var kept []appObject
	for i, o := range objects {
		if lastIndex[o.ref] == i || !o.isLasting || !slices.Contains([]string{"Service", "ConfigMap", "Secret"}, o.ref.Kind) {
			kept = append(kept, o)
		}
	}
	return kept
}

// snapshotServices returns the Services in the cluster's snapshot that none of the objects replaces. They are marked as neighbours.
func snapshotServices(cluster *schedule.Cluster, objects []appObject) []appObject {
	if cluster == nil {
		return nil
	}
	isInDefaultNamespace := map[string]bool{}
	for _, service := range cluster.Services {
		if service.Namespace == "default" {
			isInDefaultNamespace[service.Name] = true
		}
	}
	// An entry without a namespace matches that name in any namespace. The API server's own Service is left out, since it is always counted.
	replaced := map[manifest.Ref]bool{{Namespace: "default", Name: "kubernetes"}: true}
	for _, o := range objects {
		if o.ref.APIVersion == "v1" && o.ref.Kind == "Service" {
			name := manifest.Ref{Namespace: o.ref.Namespace, Name: o.ref.Name}
			if o.namespaceIsUnknown && !isInDefaultNamespace[name.Name] {
				name.Namespace = ""
			}
			replaced[name] = true
		}
	}

	var running []appObject
	for _, service := range cluster.Services {
		if !replaced[manifest.Ref{Namespace: service.Namespace, Name: service.Name}] && !replaced[manifest.Ref{Name: service.Name}] {
			running = append(running, appObject{
				app: objects[0].app, ref: manifest.Ref{APIVersion: "v1", Kind: "Service", Namespace: service.Namespace, Name: service.Name},
				location: manifest.Location{File: cluster.SnapshotFile}, decoded: service, isLasting: true, isNeighbour: true,
			})
		}
	}
	return running
}
