package pipeline

import (
	"context"
	"fmt"
	"time"

	"github.com/kubeheft/kubeheft/internal/config"
	"github.com/kubeheft/kubeheft/internal/execution"
	"github.com/kubeheft/kubeheft/lint"
)

// loadConfig reads the repository's configuration, with the snapshots that it names.
func (p *Pipeline) loadConfig(ctx context.Context) (config.Config, error) {
	path, data, err := p.readConfigFile()
	if err != nil {
		return config.Config{}, fmt.Errorf("the configuration %w", err)
	}
	loaded, err := config.Parse(path, data)
	if err != nil {
		return config.Config{}, err
	}

	// A snapshot may be of any size, so reading it has a deadline.
	timeout := execution.SetupTimeout(p.options.Timeout)
	ctx, stop := execution.WithWorkTimeout(ctx, timeout, fmt.Errorf("%s: reading its snapshots took longer than %s; raise --timeout", path, timeout))
	defer stop()
	return runUntilDone(ctx, func() (config.Config, error) {
		err := loaded.ReadClusters(p.repo)
		return loaded, err
	})
}

func (p *Pipeline) readConfigFile() (path string, data []byte, err error) {
	if p.options.ConfigFile != "" {
		return p.repo.ReadNamed(p.options.ConfigFile)
	}
	return p.repo.FindUpward(config.FileNames()...)
}

// policy says how to judge what the pipeline renders.
func (p *Pipeline) policy(ctx context.Context) lint.Policy {
	policy, run := p.config.Policy(), p.renderOptions.Run
	policy.Accepted = append(policy.Accepted, p.options.Accepted...)
	policy.Complete = p.repo.Includes(p.config.Dir()) && !p.renderOptions.OnlyCluster && !p.isNarrowed() && !run.Shard.IsPartial()
	policy.Context, policy.Timeout, policy.Live = ctx, p.measureTimeout(), p.live
	policy.Shard, policy.Memo, policy.Progress = run.Shard, p.memo, run.Progress
	return policy
}

// measureTimeout is the time that measuring one app may take. It has a
// minimum, because the first app also waits for the schemas to load.
func (p *Pipeline) measureTimeout() time.Duration {
	return max(p.options.Timeout, 5*time.Second)
}
