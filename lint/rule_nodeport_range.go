package lint

import (
	"fmt"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/manifest"
)

var nodePortRange = Rule{
	ID:        "nodeport-range",
	Title:     "A fixed nodePort must lie in the cluster's range",
	ofCluster: findNodePortsOutOfRange,
	Manual: `A nodePort or healthCheckNodePort that a Service fixes must lie in the API
server's --service-node-port-range, 30000-32767 by default (limit key
nodePortRange). Otherwise the server answers:

    provided port is not in the valid range. The range of valid ports is 30000-32767

kubectl apply --dry-run=server does not catch this. There is one result for each
port: used is the port, and limit is the nearer end of the range.

Choose a port in the range, or leave the field out and let the server pick. If
your cluster has another range, say so in its limits.
`,
}

func findNodePortsOutOfRange(subjects []subject) []measurement {
	var found []measurement
	for _, user := range nodePortUsers(subjects) {
		valid := user.limits().NodePortRange
		for _, claim := range user.claims {
			if user.neighbour || claim.Port == 0 || valid.Contains(claim.Port) {
				continue
			}
			m := user.badPort(claim, fmt.Sprintf("The nodePort %d is outside the range %s.", claim.Port, valid),
				"provided port is not in the valid range. The range of valid ports is "+valid.String())
			m.Advice = "Choose a port in the range, or state the cluster's own nodePortRange in .kubeheft.yaml."
			found = append(found, m)
		}
	}
	return found
}

// badPort starts a violation for a port that the API server refuses with the given words.
func (u nodePortUser) badPort(claim budgets.NodePortClaim, summary, problem string) measurement {
	valid := u.limits().NodePortRange
	nearerEnd := valid.Last
	if claim.Port < valid.First {
		nearerEnd = valid.First
	}
	m := u.violation(summary, int64(claim.Port), int64(nearerEnd), manifest.Port)
	m.Refusal = fmt.Sprintf("%s: Invalid value: %d: %s", claim.Field, claim.Port, problem)
	if claim.IsHealthCheck() {
		m.Refusal = fmt.Sprintf("failed to allocate requested HealthCheck NodePort %d: %s", claim.Port, problem)
	}
	return m
}
