package plan

import (
	"crypto/sha256"
	"encoding/json"
	"reflect"

	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render/internal/worker"
)

// fingerprint is equal for two jobs that render the same.
type fingerprint [sha256.Size]byte

type fingerprintedJob struct {
	job         worker.Job
	fingerprint fingerprint
}

// fingerprintOf returns the fingerprint of the job of the node with the given key.
func (p *planner) fingerprintOf(key string, job worker.Job) fingerprint {
	// Most jobs are the same in every round, and comparing two is much quicker than encoding one.
	if last := p.lastJobs[key]; last != nil && reflect.DeepEqual(&last.job, &job) {
		return last.fingerprint
	}
	app := job.App
	// The cluster's name and limits make no difference to a render.
	app.Cluster = manifest.Cluster{
		KubeVersion: app.Cluster.KubeVersion, APIVersions: app.Cluster.APIVersions,
		ServerVersion: app.Cluster.ServerVersion, ServedAPIs: app.Cluster.ServedAPIs,
	}
	// Plain data always encodes.
	encoded, _ := json.Marshal([]any{app, job.Clusters, job.SkipFetch})
	p.lastJobs[key] = &fingerprintedJob{job: job, fingerprint: sha256.Sum256(encoded)}
	return p.lastJobs[key].fingerprint
}
