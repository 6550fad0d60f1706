package lint

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/manifest"
)

// serviceUpgrade has the Services of one cluster before and after a deploy.
type serviceUpgrade struct {
	// live are the live Services that hold NodePorts.
	live []liveService
	// next are all Services of the apps, in their order. Their claims include the ports that they keep from before.
	next []nodePortService
	// indexes has the position of each Service in next.
	indexes map[manifest.Ref]int
}

// liveService is a Service that the cluster has now.
type liveService struct {
	nodePortService
	// deployedBy is the app whose next deploy updates or removes the Service. It is nil unless that app is checked.
	deployedBy *manifest.Rendered
	// rendered is the live app.
	rendered *manifest.Rendered
}

// measureServiceUpgrades runs ofServiceUpgrade for each cluster in which a checked app changes a Service.
// objects are those of all apps, and checked are the apps that the user asked for.
func measureServiceUpgrades(objects []appObject, checked []manifest.Rendered, policy Policy) []measurement {
	var keys []clusterKey
	servicesByCluster := map[clusterKey][]appObject{}
	for _, o := range objects {
		if _, isService := o.decoded.(*corev1.Service); isService && o.isLasting && len(policy.Live) > 0 {
			key := clusterOf(o.app)
			servicesByCluster[key] = append(servicesByCluster[key], o)
			if o.differsFromLive && !slices.Contains(keys, key) {
				keys = append(keys, key)
			}
		}
	}
	var all []measurement
	for _, key := range keys {
		upgrade := newServiceUpgrade(withoutOverwritten(servicesByCluster[key]), checked, policy)
		for _, rule := range allRules {
			if rule.ofServiceUpgrade != nil && len(upgrade.live) > 0 {
				all = append(all, asUpgrade(withRuleID(rule, rule.ofServiceUpgrade(upgrade)), "")...)
			}
		}
	}
	return all
}

// newServiceUpgrade takes the Services of one cluster.
func newServiceUpgrade(services []appObject, checked []manifest.Rendered, policy Policy) *serviceUpgrade {
	app := services[0].app
	upgrade := &serviceUpgrade{live: liveServices(app, checked, policy), indexes: map[manifest.Ref]int{}}
	for i, o := range append(snapshotServices(policy.Clusters[app.Cluster.Name], services), services...) {
		service := nodePortService{appObject: o, claims: o.nodePortsAfterUpdate}
		if service.claims == nil {
			service.claims = budgets.NodePorts(service.service())
		}
		upgrade.next, upgrade.indexes[o.ref] = append(upgrade.next, service), i
	}
	return upgrade
}

// liveServices returns the live Services with NodePorts in an app's cluster. It returns none if they need more ports
// than there are, since it is then unknown which of them were stored.
func liveServices(app *manifest.App, checked []manifest.Rendered, policy Policy) []liveService {
	var services []liveService
	var withPorts []nodePortService
	for i := range policy.Live {
		rendered := &policy.Live[i]
		if rendered.Unchecked != nil || !isInSameCluster(&rendered.App, app) {
			continue
		}
		var deployedBy *manifest.Rendered
		if j := slices.IndexFunc(checked, func(next manifest.Rendered) bool { return isSameDeployment(&rendered.App, &next.App) }); j >= 0 {
			deployedBy = &checked[j]
		}
		isUninstalled := slices.ContainsFunc(checked, func(next manifest.Rendered) bool { return isReinstall(rendered, &next) })
		for j := range rendered.Objects {
			if !mayTakeNodePorts(&rendered.Objects[j]) || isUninstalled && !survivesUninstall(&rendered.Objects[j]) {
				continue
			}
			stored, wasStored := liveObject{rendered: rendered, object: &rendered.Objects[j]}.stored(policy.context(), policy.Memo)
			if !wasStored || stored.isTransient {
				continue
			}
			for _, service := range nodePortServices([]appObject{stored}) {
				services, withPorts = append(services, liveService{service, deployedBy, rendered}), append(withPorts, service)
			}
		}
	}
	if len(withPorts) > 0 && neededNodePorts(withPorts) > withPorts[0].limits().NodePortRange.Size() {
		return nil
	}
	return services
}

// isSameDeployment reports whether one deploy takes a live app to the next. An Application, a Kustomization or a release
// with a new name is deployed beside the old one, which something else removes.
func isSameDeployment(live, next *manifest.App) bool {
	return live.ID == next.ID && live.Name == next.Name && live.Helm.ReleaseName == next.Helm.ReleaseName && live.Cluster.Name == next.Cluster.Name &&
		live.Deployer.Traits().Program == next.Deployer.Traits().Program && (live.Namespace == next.Namespace || !live.Deployer.Traits().OnlyCharts)
}

func (s nodePortService) service() *corev1.Service {
	service, _ := s.decoded.(*corev1.Service)
	return service
}

// successor returns the position in next of the Service that is written over a live one. It reports false if the live one is removed.
func (u *serviceUpgrade) successor(live liveService) (int, bool) {
	i, exists := u.indexes[live.ref]
	return i, exists
}

// isDeployedWith reports whether the deploy that writes a Service also updates or removes the live one.
func (s liveService) isDeployedWith(other nodePortService) bool {
	return s.deployedBy != nil && s.deployedBy.App.ID == other.app.ID
}

// uncertainty says why a result that rests on the live Service is only a warning. It returns "" if it is not.
func (s liveService) uncertainty(handover budgets.Handover) string {
	if handover == budgets.NeedsPruningByHand {
		return "A sync by hand that prunes it first would get past this."
	}
	return upgradeUncertainty(s.rendered, cmp.Or(s.deployedBy, s.rendered))
}
