package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/config"
	"github.com/kubeheft/kubeheft/lint"
	"github.com/kubeheft/kubeheft/manifest"
	"github.com/kubeheft/kubeheft/render"
)

// sourceFlags are the flags of every command that renders.
type sourceFlags struct {
	helm        manifest.HelmOptions
	releaseName config.ReleaseName
	namespace   config.Namespace
	deployer    manifest.Deployer
	cluster     config.ClusterFlags
	configFile  string
	timeout     time.Duration
}

func (f *sourceFlags) addTo(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	addChoiceFlag(command, "deployer", &f.deployer, manifest.Deployers(), "what sends the objects")
	flags.StringSliceVarP(&f.helm.ValuesFiles, "values", "f", nil, "a `file` of values for charts; later ones win")
	flags.StringArrayVar(&f.helm.Set, "set", nil, "set a chart's `key=value`, as Helm does")
	flags.StringArrayVar(&f.helm.SetString, "set-string", nil, "set a chart's `key=string`")
	flags.StringArrayVar(&f.helm.SetFile, "set-file", nil, "set a chart's value to a file's content: `key=path`")
	flags.StringArrayVar(&f.helm.SetJSON, "set-json", nil, "set a chart's `key=json`")
	flags.BoolVar(&f.helm.SkipSchemaValidation, "skip-schema-validation", false, "do not hold values against a chart's schema")
	flags.Var(textFlag("name", &f.releaseName), "release-name", "a chart's release name (default: the app's name, or the chart's)")
	flags.VarP(textFlag("name", &f.namespace), "namespace", "n", `the namespace of objects that name none (default "default")`)
	flags.Var(textFlag("version", &f.cluster.KubeVersion), "kube-version",
		fmt.Sprintf("the Kubernetes version that charts see (default %s)", manifest.DefaultCluster().KubeVersion))
	flags.StringSliceVarP(&f.cluster.APIVersions, "api-versions", "a", nil, "more API `versions` for charts to see")
	flags.StringVar(&f.cluster.Name, "cluster", "", "use the cluster of this `name` in the configuration, and leave out the apps of others")
	flags.Var(parsedFlag{placeholder: "key=value", set: f.cluster.Limits.Set}, "limit", "set a limit: "+strings.Join(config.LimitKeys(), ", "))
	flags.StringVar(&f.configFile, "config", "", "the configuration `file` (default: the nearest .kubeheft.yaml)")
	flags.DurationVar(&f.timeout, "timeout", render.DefaultTimeout, "the time that one app may take to render")
	flags.Bool("offline", false, "open no connection; always so, since nothing is fetched")
	flags.String("cache-dir", "", "the cache's `folder`; no effect, since nothing is cached")
	flags.Bool("no-cache", false, "use no cache; always so")
}

// load renders the apps under the paths, and returns them with the policy to judge them by.
func (f *sourceFlags) load(command *cobra.Command, paths []string) (manifest.Inventory, lint.Policy, error) {
	if f.timeout <= 0 {
		return manifest.Inventory{}, lint.Policy{}, errors.New("--timeout must be more than 0")
	}
	repo, err := render.Open(paths, command.InOrStdin())
	if err != nil {
		return manifest.Inventory{}, lint.Policy{}, err
	}
	configuration, err := f.configuration(repo)
	if err != nil {
		return manifest.Inventory{}, lint.Policy{}, err
	}
	for _, notice := range configuration.Notices() {
		tell(command.ErrOrStderr(), "%s", notice)
	}
	policy := configuration.Policy()
	policy.Complete = repo.Includes(configuration.Dir()) && f.cluster.Name == ""
	inventory, err := f.render(repo, configuration)
	return inventory, policy, err
}

func (f *sourceFlags) configuration(repo *render.Repository) (config.Config, error) {
	find := func() (string, []byte, error) { return repo.FindUpward(config.FileNames()...) }
	if f.configFile != "" {
		find = func() (string, []byte, error) { return repo.ReadNamed(f.configFile) }
	}
	path, data, err := find()
	if err != nil {
		return config.Config{}, fmt.Errorf("the configuration %w", err)
	}
	return config.Parse(path, data)
}

func (f *sourceFlags) render(repo *render.Repository, configuration config.Config) (manifest.Inventory, error) {
	options, err := configuration.RenderOptions(f.cluster)
	if err != nil {
		return manifest.Inventory{}, err
	}
	options.Timeout = f.timeout
	options.Overrides = render.Overrides{Deployer: f.deployer, Namespace: string(f.namespace), Helm: f.helm}
	options.Overrides.Helm.ReleaseName = string(f.releaseName)

	inventory, err := repo.Render(context.Background(), options)
	if err == nil && len(inventory.Apps) == 0 {
		err = nothingFound(inventory.Skipped)
	}
	return inventory, err
}

func nothingFound(skipped []manifest.Skipped) error {
	const shown = 3
	parts := []string{"nothing found to check: no chart, kustomization or manifest"}
	for _, s := range skipped[:min(len(skipped), shown)] {
		parts = append(parts, fmt.Sprintf("passed over %s (%s)", s.Path, s.Reason))
	}
	if len(skipped) > shown {
		parts = append(parts, fmt.Sprintf("and %d more", len(skipped)-shown))
	}
	return errors.New(strings.Join(parts, "; "))
}
