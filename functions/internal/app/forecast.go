package app

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/functions/internal/account"
	"updraft/statemachine"
)

// forecast is what a member's diff expects its outputs to be. One that is not known yet has no value.
type forecast struct {
	Outputs map[string]state.Output `json:"outputs"`
}

func (r *Runner) forecastKey(member statemachine.Start, stack string) string {
	return key(events.RunID(r.Own.Settings.Bucket, member.Key, member.VersionID), "forecast/"+stack)
}

// RecordForecast stores the outputs that a member's diff expects, for the members after it.
func (r *Runner) RecordForecast(ctx context.Context, member statemachine.Start, outputs map[string]state.Output) error {
	return state.Write(ctx, r.Own.State, r.forecastKey(member, member.Stack), &forecast{outputs})
}

// Forecast returns the account as it would be with the assets published and the earlier stacks deployed.
func (r *Runner) Forecast(ctx context.Context, member statemachine.Start, brief *Brief, lookups *account.Lookups) (template.Account, error) {
	f := &forecastAccount{Lookups: lookups, brief: brief, region: r.Own.Scope.Region, forecasts: make([]*forecast, len(brief.After))}
	var group errgroup.Group
	group.SetLimit(parallelCalls)
	for i, stack := range brief.After {
		group.Go(func() error {
			stored, err := state.Read[forecast](ctx, r.Own.State, r.forecastKey(member, stack))
			f.forecasts[i] = cmp.Or(stored, &forecast{})
			return err
		})
	}
	return f, group.Wait()
}

type forecastAccount struct {
	*account.Lookups
	brief  *Brief
	region string
	// forecasts are in the order of brief.After.
	forecasts []*forecast
}

func expected(output state.Output) any {
	if output.Value == nil {
		return value.Unknown{}
	}
	return output.Value
}

func (f *forecastAccount) Export(ctx context.Context, name string) (any, bool, error) {
	for _, earlier := range f.forecasts {
		for _, output := range earlier.Outputs {
			if output.Export == name {
				return expected(output), true, nil
			}
		}
	}
	return f.Lookups.Export(ctx, name)
}

func (f *forecastAccount) StackOutput(ctx context.Context, ref template.OutputRef) (any, bool, error) {
	if i := slices.Index(f.brief.After, ref.Stack); i >= 0 && ref.RoleARN == "" && (ref.Region == "" || ref.Region == f.region) {
		output, found := f.forecasts[i].Outputs[ref.Output]
		return expected(output), found, nil
	}
	return f.Lookups.StackOutput(ctx, ref)
}

func (f *forecastAccount) File(ctx context.Context, address string) ([]byte, error) {
	if place, err := account.Locate(address); err == nil && f.brief.Files[place.Bucket+"/"+place.Key] != nil {
		return f.brief.Files[place.Bucket+"/"+place.Key], nil
	}
	return f.Lookups.File(ctx, address)
}
