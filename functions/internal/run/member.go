package run

import (
	"context"
	"slices"
	"time"

	"updraft/engine/state"
	"updraft/engine/template"
	"updraft/engine/upload"
	"updraft/engine/value"
	"updraft/events"
	"updraft/functions/internal/account"
)

// brief is one stack's part of an uploaded assembly. Its member run reads this in place of the zip, and is
// otherwise a run like any other.
type brief struct {
	Uploaded time.Time `json:"uploaded"`
	// Choice is choiceOf the upload.
	Choice     string            `json:"choice"`
	Options    events.Options    `json:"options"`
	Template   []byte            `json:"template,omitempty"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Tags       map[string]string `json:"tags,omitempty"`
	Protect    bool              `json:"protect,omitempty"`
	// After names the stacks whose runs went first. A run that changes nothing plans as if theirs had.
	After []string `json:"after,omitempty"`
	// Files are the templates that a diff would have published, by bucket/key.
	Files map[string][]byte `json:"files,omitempty"`
}

// briefKey is sealed, since parameters may be NoEcho.
func briefKey(run string) string { return "sealed/runs/" + run + "/brief.json" }

func (c *call) openBrief(ctx context.Context, o *opening) (err error) {
	if o.brief, err = state.Read[brief](ctx, c.State, briefKey(c.Run)); o.brief != nil {
		o.object = &state.Object{VersionID: c.VersionID, Modified: o.brief.Uploaded}
	}
	return err
}

// upload gives CDK the last word on tags and protection, as its own deploy does.
func (b *brief) upload(action events.Action) (*upload.Upload, []events.Problem) {
	if action == events.Destroy {
		return &upload.Upload{Options: b.Options}, nil
	}
	root, refusals := template.Read(b.Template)
	return &upload.Upload{Template: root, Options: b.Options, Parameters: b.Parameters, Tags: b.Tags, TagsGiven: true, Protect: &b.Protect}, refusals
}

// staying leaves out the importers that the same app's destroy takes first, where a dry run has left them standing.
func (p *planning) staying(importers []string) []string {
	if p.brief == nil || !p.brief.Options.DryRun {
		return importers
	}
	return slices.DeleteFunc(importers, func(stack string) bool { return slices.Contains(p.brief.After, stack) })
}

// forecast is what a member's diff expects its outputs to be. One that is not known yet has no value.
type forecast struct {
	Outputs map[string]state.Output `json:"outputs"`
}

func (p *planning) forecastKey(stack string) string {
	return appKey(events.RunID(p.Settings.Bucket, p.Key, p.VersionID), "forecast/"+stack)
}

func (p *planning) recordForecast(ctx context.Context, outputs map[string]state.Output) error {
	if p.brief == nil {
		return nil
	}
	return state.Write(ctx, p.State, p.forecastKey(p.Stack), &forecast{outputs})
}

// templateAccount is the account as the template is to see it.
func (p *planning) templateAccount(ctx context.Context) (template.Account, error) {
	if p.brief == nil || p.action() != events.Diff {
		return p.lookups, nil
	}
	f := &foreseen{Lookups: p.lookups, brief: p.brief, region: p.Scope.Region, forecasts: make([]*forecast, len(p.brief.After))}
	return f, forEach(p.brief.After, func(i int, stack string) (err error) {
		if f.forecasts[i], err = state.Read[forecast](ctx, p.State, p.forecastKey(stack)); f.forecasts[i] == nil {
			f.forecasts[i] = &forecast{}
		}
		return err
	})
}

// foreseen is the account as it would be with the assets published and the earlier stacks deployed.
type foreseen struct {
	*account.Lookups
	brief  *brief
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

func (f *foreseen) Export(ctx context.Context, name string) (any, bool, error) {
	for _, earlier := range f.forecasts {
		for _, output := range earlier.Outputs {
			if output.Export == name {
				return expected(output), true, nil
			}
		}
	}
	return f.Lookups.Export(ctx, name)
}

func (f *foreseen) StackOutput(ctx context.Context, ref template.OutputRef) (any, bool, error) {
	if i := slices.Index(f.brief.After, ref.Stack); i >= 0 && ref.RoleARN == "" && (ref.Region == "" || ref.Region == f.region) {
		output, found := f.forecasts[i].Outputs[ref.Output]
		return expected(output), found, nil
	}
	return f.Lookups.StackOutput(ctx, ref)
}

func (f *foreseen) File(ctx context.Context, address string) ([]byte, error) {
	if place, err := account.Locate(address); err == nil && f.brief.Files[place.Bucket+"/"+place.Key] != nil {
		return f.brief.Files[place.Bucket+"/"+place.Key], nil
	}
	return f.Lookups.File(ctx, address)
}
