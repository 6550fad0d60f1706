package lint

import (
	"cmp"
	"fmt"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/lint/internal/contributors"
	"github.com/kubeheft/kubeheft/manifest"
)

var execSize = Rule{
	ID:              "exec-size",
	Title:           "A container's arguments and environment must fit in 2 MiB",
	TakesBudget:     true,
	Unit:            manifest.Bytes,
	Fixes:           []manifest.FixID{manifest.FixDisableServiceLinks, manifest.FixArgsToConfigMap},
	MeasuresProcess: true,
	ofContainer:     measureExecSize,
	contributors:    contributors.ArgumentsAndEnvironment,
	raiseLimit:      raiseStackLimit,
	Manual: `Linux starts a program only if its arguments and environment fit in a quarter of
the stack limit: 2,097,152 bytes by default, and never over 6 MiB (limit key
exec). The API server accepts a larger pod, and its container then dies with:

    argument list too long

Each argument and each NAME=value costs its length, a NUL and an 8-byte pointer,
after $(VAR) is expanded. The environment includes service links: unless the pod
sets enableServiceLinks: false, the kubelet adds variables for every Service with
a cluster IP in the namespace, five for each named port. With many ports they far
outweigh the arguments.

The figure is an estimate. It takes cluster IPs to have 14 characters, and lacks
the image's own entrypoint and environment, and any ConfigMap, Secret or Service
that is not among the apps that share the cluster. Services in the cluster's
snapshot count too.

To get under the limit, set enableServiceLinks: false, or move settings to a
mounted file. envFrom does not help: it counts just as env does.
`,
}

const argumentListTooLong = "argument list too long"

func measureExecSize(exec containerExec) measurement {
	count := budgets.Count{Amount: exec.Total(), Estimate: cmp.Or(exec.Missing, "the image's own entrypoint and environment are unknown")}
	m := exec.amount("The arguments and environment", count, exec.limits().Exec)
	m.Container, m.OmitIfOK = exec.container, exec.isNeighbour
	m.Detail = fmt.Sprintf("Arguments take %s, variables %s, and the links to %s %s.", humanize.Bytes(exec.Arguments),
		humanize.Bytes(exec.Variables), humanize.Plural(exec.Services+1, "Service"), humanize.Bytes(exec.ServiceLinks))
	m.Refusal = argumentListTooLong
	m.Advice = "Move the settings to a mounted file. envFrom counts just as env does."
	if exec.ServiceLinks > exec.Arguments+exec.Variables && exec.Services > 0 {
		m.Advice = "Set enableServiceLinks: false in the pod's spec."
	}
	return m
}

// raiseStackLimit raises the stack limit of containers. Linux allows a quarter of it for arguments and environment, up to maxExec.
func raiseStackLimit(used usedRange, limits manifest.Limits) RaisedLimit {
	const mib, maxExec = 1 << 20, 6 << 20
	if used.max > maxExec || limits.Exec >= maxExec {
		return RaisedLimit{Obstacle: "A larger stack limit does not help: Linux takes at most 6 MiB."}
	}
	limits.Exec = min(limitWithHeadroom(used.max, mib), maxExec)
	return RaisedLimit{
		Limits: limits,
		Summary: fmt.Sprintf("Set LimitSTACK=%dM in the container runtime's systemd unit on every node, and the limit exec to %dMi in .kubeheft.yaml.",
			4*limits.Exec/mib, limits.Exec/mib),
		Risk: "Managed nodes may not allow it, and it changes the stack of every container. Linux takes at most 6 MiB, whatever the stack limit.",
	}
}
