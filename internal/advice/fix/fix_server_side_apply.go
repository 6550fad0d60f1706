package fix

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kubeheft/kubeheft/internal/content/nested"
	"github.com/kubeheft/kubeheft/internal/variant"
	"github.com/kubeheft/kubeheft/manifest"
)

// serverSideApply switches the app's deployer to server-side apply, which keeps no copy of each object in an annotation.
var serverSideApply = &fix{
	id:   manifest.FixServerSideApply,
	risk: "Fields that another controller also sets can conflict, and an object with long lists is stored larger.",
	summary: func(app manifest.App) summary {
		return summary{action: app.Deployer.Traits().SwitchToServerSide}
	},
	isDefault:                true,
	appliesToAssumedDeployer: true,
	changeApp:                withServerSideApply,
	addsManagedFields:        true,
	step: &switchStep{
		changeApp: withMigrationManager,
		write:     addMigrationManager,
		instruction: "Also give the Application the annotation " + manifest.ArgoCDMigrationManager + ": " + argoCDManager +
			" (from Argo CD 3.3.2 on), or the live object keeps what client-side apply wrote.",
		note: "The Application's new annotation makes Argo CD, from 3.3.2 on, drop the client-side fields of live objects.",
	},
	strategies: serverSideApplyStrategies,
}

// argoCDManager is the field manager of what Argo CD has written client-side.
var argoCDManager = manifest.ArgoCD.Traits().FieldManager

// withMigrationManager returns the app as if its Application had Argo CD hand the fields that it wrote client-side
// over to server-side apply. It reports false under another deployer, or if the Application has made its own choice.
func withMigrationManager(app manifest.App) (manifest.App, bool) {
	if !app.Deployer.Traits().SyncOptions || app.Sync.MigrationManager != "" || app.Sync.DisablesMigration {
		return app, false
	}
	app.Sync.MigrationManager = argoCDManager
	return app, true
}

func addMigrationManager(e *evaluator, _ *fix) (variant.Edits, error) {
	return e.editWholeDeclaration("Application", func(application map[string]any) error {
		nested.Set(application, argoCDManager, "metadata", "annotations", manifest.ArgoCDMigrationManager)
		return nil
	})
}

// withServerSideApply returns the app as it would be deployed with server-side apply. It reports false if the app already is, or cannot be.
func withServerSideApply(app manifest.App) (manifest.App, bool) {
	switch traits := app.Deployer.Traits(); {
	case traits.ServerSide != "":
		app.Deployer, app.Assumed = traits.ServerSide, false
		return app, true
	case app.Method == manifest.Create && traits.SwitchToServerSide != "":
		// The deployer applies server-side by default, and this app has turned that off.
		app.Method, app.Assumed = "", false
		return app, true
	default:
		return app, false
	}
}

func serverSideApplyStrategies(e *evaluator) []strategy {
	if !e.App.Deployer.Traits().SyncOptions {
		return []strategy{enableInHelmRelease}
	}
	// The Application's option changes how every object is written, so it comes last.
	return []strategy{editOwnManifests, patchKustomization, addSyncOption}
}

// addSyncOption adds ServerSideApply=true to the syncOptions of the app's Argo CD Application.
func addSyncOption(e *evaluator, _ *fix) (variant.Edits, error) {
	return e.editDeclaration("Application", func(spec map[string]any) error {
		policy := nested.EnsureMap(spec, "syncPolicy")
		for _, conflicting := range []string{"Replace=true", "ServerSideApply=false"} {
			if slices.Contains(nested.List(policy, "syncOptions"), any(conflicting)) {
				return fmt.Errorf("the Application asks for %s", conflicting)
			}
		}
		nested.Append(policy, "syncOptions", "ServerSideApply=true")
		if e.App.Plugin != nil {
			return tellPlugin(spec)
		}
		return nil
	})
}

// tellPlugin sets the parameter deployer of kubeheft's plugin, which cannot see the syncOptions and would go on refusing the app.
func tellPlugin(spec map[string]any) error {
	plugin := nested.Map(spec, "source", "plugin")
	if plugin == nil {
		return errors.New("its plugin is not set in spec.source")
	}
	for _, parameter := range nested.Maps(plugin, "parameters") {
		if parameter["name"] == "deployer" {
			parameter["string"] = string(manifest.ArgoCDSSA)
			return nil
		}
	}
	nested.Append(plugin, "parameters", map[string]any{"name": "deployer", "string": string(manifest.ArgoCDSSA)})
	return nil
}

// enableInHelmRelease turns server-side apply on in the app's Flux HelmRelease.
func enableInHelmRelease(e *evaluator, _ *fix) (variant.Edits, error) {
	return e.editDeclaration("HelmRelease", func(spec map[string]any) error {
		nested.Set(spec, "enabled", "upgrade", "serverSideApply")
		return nil
	})
}
