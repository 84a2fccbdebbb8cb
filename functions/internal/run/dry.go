package run

import (
	"context"
	"errors"

	"updraft/engine/assembly"
	"updraft/engine/state"
	"updraft/engine/upload"
	"updraft/functions/internal/install"
	"updraft/statemachine"
)

// latestReal returns the newest version of a run's key that is no dry run, since a dry run takes nothing's place. It
// returns nil if that is the run's own. current is a newer version than that, without its body.
func latestReal(ctx context.Context, own *install.Installation, start statemachine.Start, current *state.Object) (*state.Object, error) {
	unlessDry := func(version string) (*state.Object, error) {
		object, err := own.Uploads.Find(ctx, start.Key, version, own.Settings.Scaled(assembly.MaxZipBytes))
		if _, tooLarge := errors.AsType[*state.TooLargeError](err); tooLarge {
			return nil, nil // it is refused, so it takes nothing's place either
		}
		if object == nil || upload.AsksForDryRun(object.Body, object.Metadata) {
			return nil, err
		}
		object.Body = nil
		return object, nil
	}
	if object, err := unlessDry(current.VersionID); err != nil || object != nil {
		return object, err
	}
	versions, err := own.Uploads.Versions(ctx, start.Key)
	for _, version := range versions {
		if version == start.VersionID {
			break
		}
		if object, err := unlessDry(version); err != nil || object != nil {
			return object, err
		}
	}
	return nil, err
}
