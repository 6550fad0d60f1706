package main

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubeheft/kubeheft/internal/config"
	"github.com/kubeheft/kubeheft/internal/pipeline"
	"github.com/kubeheft/kubeheft/internal/storage/remotes"
)

func newCacheCommand() *cobra.Command {
	var options remotes.PruneOptions
	var cacheDir string
	prune := &cobra.Command{
		Use:   "prune",
		Short: "Remove fetched charts and repositories that are no longer used",
		Long: `Remove the remote sources that no run has used for 30 days, or those that the flags
choose, and the revisions that a branch or a range has moved on from. What another
run is using stays. Cached results are not touched: they have a limit of their own.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return pruneCache(command, cacheDir, options) },
	}
	flags := prune.Flags()
	flags.SortFlags = false
	flags.Var(textFlag("time", (*config.CacheAge)(&options.UnusedFor)), "unused-for", "remove what has not been used for this long, such as 12h, 30d or 8w")
	flags.Var(textFlag("size", (*config.CacheSize)(&options.MaxBytes)), "max-size", "remove the least recently used until the rest fit in this size, such as 2Gi")
	flags.BoolVar(&options.All, "all", false, "remove every remote source")
	flags.BoolVar(&options.DryRun, "dry-run", false, "list what would be removed, and remove nothing")
	flags.StringVar(&cacheDir, "cache-dir", "", "the cache's `folder` (default: KUBEHEFT_CACHE_DIR, or kubeheft in the user's cache)")
	command := &cobra.Command{
		Use:   "cache",
		Short: "Prune the cache",
		Args:  rejectUnknownSubcommand,
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	command.AddCommand(prune)
	return command
}

func pruneCache(command *cobra.Command, cacheDir string, options remotes.PruneOptions) error {
	if options.UnusedFor == 0 && options.MaxBytes == 0 {
		options.UnusedFor = 30 * 24 * time.Hour
	} else if options.All {
		return errors.New("--all does not go with --unused-for or --max-size")
	}
	dir, err := pipeline.FindCache(cacheDir)
	if err != nil {
		return err
	}
	pruned, err := remotes.Open(dir).Prune(command.Context(), options)
	if err != nil && len(pruned.Removed) == 0 {
		return err
	}
	_, printErr := fmt.Fprint(command.OutOrStdout(), pruned.Summary(dir, options.DryRun))
	return cmp.Or(err, printErr)
}
