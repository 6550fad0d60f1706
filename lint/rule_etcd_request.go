package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kubeheft/kubeheft/budgets"
	"github.com/kubeheft/kubeheft/internal/output/humanize"
	"github.com/kubeheft/kubeheft/lint/internal/contributors"
	"github.com/kubeheft/kubeheft/manifest"
)

var etcdRequest = Rule{
	ID:          "etcd-request",
	Title:       "An object, as it is stored, must fit in one etcd request",
	TakesBudget: true,
	Unit:        manifest.Bytes,
	Fixes: []manifest.FixID{
		manifest.FixServerSideApply, manifest.FixArgsToConfigMap, manifest.FixEnvToConfigMap, manifest.FixStripCRDDescriptions, manifest.FixSplitConfigMap,
	},
	IncludesManagedFields: true,
	ofObject:              measureEtcdRequest,
	ofUpdate:              ofUpdateSizes(measureEtcdUpdate),
	ofRelease:             measureBundle,
	ofApp:                 measureStatuses,
	contributors:          contributors.StoredObject,
	raiseLimit:            raiseEtcdLimit,
	Manual: `etcd takes requests of up to 1.5 MiB (its flag --max-request-bytes; limit key
etcdRequest), and the API server sends none over 2 MiB (etcdClientSend), whatever
etcd would take. Past the lower of the two, the answer is one of:

    etcdserver: request is too large
    rpc error: code = ResourceExhausted desc = trying to send message larger than max

The request holds the object as it is stored, which is not its YAML: protobuf for
built-in kinds and JSON for the others, with the server's defaults and with
managedFields, the list of who owns each field. That list is often more than half
of the whole.

The write method matters:

- Server-side apply always stores managedFields.
- A create that is too large is tried again without them. The figure is that of
  the attempt that fits, or of the last one. So Helm 3 can install an object
  that Helm 4 cannot. A Job is the exception: its second attempt is always
  refused, with "spec.template.metadata.labels[controller-uid]: Invalid value".
- Client-side apply is a create with a copy of the object in an annotation.

A workload's controller goes on to create a ReplicaSet, a ControllerRevision or a
Job, and pods. A ControllerRevision holds the pod template as JSON, and can be the
largest of them by far. The largest is reported, with the workload as its owner,
if its verdict is worse than the workload's own.

An upgrade also stores what the live object keeps. The first server-side apply
over another method keeps the old entry of managedFields, and client-side apply's
copy. So it can fail where an install would not, and kubeheft diff reports that.
To get past it under Argo CD, annotate the Application with
argocd.argoproj.io/client-side-apply-migration-manager: argocd-controller. A patch
or a replace that is too large is tried again without managedFields.

A custom resource whose CRD is not among the checked objects is an estimate.

An Argo CD Application grows as it is synced. Its source, inline values included,
is copied to status.sync.comparedTo, to the last sync's result, to each of the
revisionHistoryLimit (10) entries of its history and, under auto-sync, twice to
the operation. Each object of the app adds about 300 bytes. An ApplicationSet
lists its Applications, and a Flux Kustomization or HelmRelease its objects. From
half of the limit, each gets a second result: an estimate with that status at its
fullest. Lower revisionHistoryLimit, move the values to a file, or split the app.

Fleet stores a bundle's files and remote charts in one Bundle object, which gets
an estimate too. List what is not deployed in .fleetignore, or split the bundle.

To get under the limit, split the object, or move its bulk to a ConfigMap or a
volume. A managed control plane does not let you raise it.
`,
}

func measureEtcdRequest(o appObject, write *budgets.Write) ([]measurement, error) {
	limits := o.limits()
	// actual is the request under the method that the deployer uses.
	var actual budgets.Request
	m, err := o.amountByMethod("The request to etcd", write, limits.Etcd(), func(method manifest.Method) (budgets.Count, error) {
		request, err := budgets.EtcdRequest(write, method, limits)
		if method == write.Method {
			actual = request
		}
		return request.Count, err
	})
	if err != nil {
		return nil, err
	}
	m.Detail = etcdDetail(o.app.Deployer, m, actual)
	m.RejectedBy = rejectedByEtcd
	// Bare is the size of the retry without managedFields. Among creates, only a Job has no retry that can succeed.
	if write.Method != manifest.ServerSide && actual.Bare == 0 {
		m.RejectedBy = rejectedByJobValidation
	}
	m.Advice = "Split the object, or move its bulk to a ConfigMap or a volume."
	// Only a workload has a controller that creates more objects. A bare Pod has a template, with an empty path.
	if template, path := budgets.PodTemplate(write.Outline()); template == nil || path == "" {
		return []measurement{m}, nil
	}
	child, err := measureLargestChild(o, write)
	child.RejectedBy, child.Advice = m.RejectedBy, m.Advice
	if child.Object.Kind == "Job" {
		child.RejectedBy = rejectedByJobValidation
	}
	return []measurement{m, child}, err
}

func measureEtcdUpdate(o appObject, update *budgets.Update, sizes *budgets.UpdateSizes) []measurement {
	m := o.amount("The request to etcd", sizes.EtcdRequest.Count, o.limits().Etcd())
	m.Method, m.RejectedBy, m.Advice = update.Next.Method, rejectedByEtcd, howToDropLeftovers(o.app, sizes.MigratableManager)
	var kept []string
	if sizes.LastApplied > 0 && m.Method != manifest.ClientSide {
		kept = append(kept, fmt.Sprintf("the copy that client-side apply made of it (%s)", humanize.Bytes(sizes.LastApplied)))
	}
	if sizes.Managers > 1 && sizes.EtcdRequest.ManagedFields > 0 {
		kept = append(kept, fmt.Sprintf("its old entry in managedFields (%s with the new one)", humanize.Bytes(sizes.EtcdRequest.ManagedFields)))
	}
	if len(kept) > 0 {
		m.Detail = "The live object keeps " + humanize.List(kept, "and") + "."
	} else {
		m.Detail = "An update's request is larger than a create's, and holds the fields of the live object that the write does not remove."
		m.Advice = "Make the object smaller, or delete the live object first."
	}
	return []measurement{m}
}

// measureLargestChild measures the largest object that a workload's controller creates: a ReplicaSet, a ControllerRevision, a Job or a Pod.
func measureLargestChild(o appObject, write *budgets.Write) (measurement, error) {
	var child budgets.Child
	m, err := o.amountByMethod("The controller's request to etcd", write, o.limits().Etcd(), func(method manifest.Method) (budgets.Count, error) {
		children, err := budgets.Children(write, method, o.limits())
		if err != nil {
			return budgets.Count{}, err
		}
		largest := slices.MaxFunc(children, func(a, b budgets.Child) int { return cmp.Compare(a.Request, b.Request) })
		if method == write.Method {
			child = largest
		}
		return budgets.Count{Amount: largest.Request, Estimate: "the controller adds a few hundred bytes that depend on the cluster"}, nil
	})
	m.Object, m.Owner, m.OmitIfOK = &child.Ref, &o.ref, true
	m.Detail = fmt.Sprintf("The %s can be stored, but no pod runs unless its controller can store this %s.", o.ref.Kind, child.Kind)
	return m, err
}

// etcdDetail explains how the write method makes the request as large as it is.
func etcdDetail(deployer manifest.Deployer, m measurement, request budgets.Request) string {
	program := deployer.Traits().Program
	switch {
	case m.Method == manifest.ServerSide:
		detail := program + " applies server-side, which stores managedFields with the object."
		if deployer.StoresRelease() && m.app.Source == manifest.Helm && m.Used > m.Limit && m.ByMethod[manifest.Create] <= m.Limit {
			detail += " A release that Helm 3 first installed keeps its old write method, and would fit."
		}
		return detail
	case request.Bare == 0:
		return "A Job that is too large for etcd is tried again under a new UID, and then refused for its labels."
	case request.Amount > request.Bare:
		return fmt.Sprintf("If it grows too large, the API server tries again without managedFields, which takes %s.", humanize.Bytes(request.Bare))
	case m.Method == manifest.ClientSide:
		return program + " applies client-side, which stores the object twice. This is the size without managedFields."
	default:
		return "This is the size without managedFields, which the API server drops when a create is too large."
	}
}

// rejecter is the component that rejects a write which is too large for etcd. The zero value is for the measurements of other rules.
type rejecter int

const (
	rejectedByEtcd rejecter = iota + 1
	rejectedByJobValidation
)

// refusal returns the error that a write of the given size gets.
func (r rejecter) refusal(size int64, limits manifest.Limits) string {
	// etcd's gRPC server accepts this much more than --max-request-bytes, so that etcd itself can give a clearer error.
	const grpcAllowance = 512 << 10
	switch {
	case r == rejectedByJobValidation:
		return "spec.template.metadata.labels[controller-uid]: Invalid value"
	case r != rejectedByEtcd:
		return ""
	case size > limits.EtcdClientSend:
		return "rpc error: code = ResourceExhausted desc = trying to send message larger than max"
	case size > limits.EtcdRequest+grpcAllowance:
		return "rpc error: code = ResourceExhausted desc = grpc: received message larger than max"
	default:
		return "etcdserver: request is too large"
	}
}

// raiseEtcdLimit raises etcd's limit to the most that the API server sends, if that helps at least one finding.
func raiseEtcdLimit(used usedRange, limits manifest.Limits) RaisedLimit {
	maxSent := limits.EtcdClientSend
	if used.min > maxSent || limits.EtcdRequest >= maxSent {
		return RaisedLimit{Obstacle: fmt.Sprintf("Raising etcd's limit does not help: the API server sends at most %s.", humanize.Bytes(maxSent))}
	}
	limits.EtcdRequest = maxSent
	return RaisedLimit{
		Limits: limits,
		flag: &controlPlaneFlag{
			name: "--max-request-bytes", key: "etcdRequest", value: maxSent,
			traits: func(p manifest.PlatformTraits) (string, string) { return p.SetEtcdRequest, "" },
		},
		Risk: fmt.Sprintf("More does not help, since the API server sends at most %s. Large objects slow etcd and every watcher.", humanize.Bytes(maxSent)),
	}
}
