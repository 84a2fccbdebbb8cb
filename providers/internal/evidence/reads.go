package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	cc "github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	jsonpatch "github.com/evanphx/json-patch/v5"

	"updraft/providers"
	"updraft/providers/cloudcontrol"
	"updraft/providers/internal/kit"
	"updraft/providers/registry"
	"updraft/schema"
)

// A recordedRead is what a template declared, what Cloud Control then read, and what its recorder made of the two.
type recordedRead struct {
	Resource struct {
		ResourceType, PhysicalID string
		Declared                 providers.Properties
	}
	LiveRaw  providers.Properties
	Expected []struct{ Tier, Path string }

	name string
}

// tier tells whether the recorder put a path, or one above or below it, in one of these tiers.
func (r *recordedRead) tier(dotted string, tiers ...string) bool {
	return slices.ContainsFunc(r.Expected, func(e struct{ Tier, Path string }) bool {
		theirs, _, _ := strings.Cut(withoutIndexes(e.Path), "[")
		return slices.Contains(tiers, e.Tier) && (schema.Covers([]string{theirs}, dotted) || schema.Covers([]string{dotted}, theirs))
	})
}

func judgeReads(folder fs.FS, files []string) (*tally, error) {
	result, types, onSDK := &tally{}, map[string]bool{}, 0
	for _, name := range files {
		text, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		r, decoder := &recordedRead{name: name}, json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		if err := decoder.Decode(r); err != nil {
			return nil, fmt.Errorf("read %s: %w", name, err)
		}
		// What the recorder could not resolve, or read, says nothing.
		for key := range r.Resource.Declared {
			if r.tier(key, "unresolved", "readGap") {
				delete(r.Resource.Declared, key)
				delete(r.LiveRaw, key)
			}
		}
		if facts := schema.Lookup(r.Resource.ResourceType); facts != nil && facts.Provisionable {
			types[facts.Name] = true
			r.judgeDrift(result)
			r.judgePatch(result)
		}
		if r.judgeDefaults(result) {
			onSDK++
		}
	}
	result.summary = fmt.Sprintf("%d cases, with %d types on Cloud Control and %d cases on the SDK route", len(files), len(types), onSDK)
	return result, nil
}

// provider is Cloud Control's, in an account that has only the live model. Each patch that it is sent is kept.
func (r *recordedRead) provider(live string, patch *string) providers.Provider {
	return cloudcontrol.New(answering(func(_ string, input any) (any, error) {
		if update, is := input.(*cc.UpdateResourceInput); is {
			*patch = *update.PatchDocument
			return map[string]any{"ProgressEvent": map[string]any{"OperationStatus": "IN_PROGRESS", "RequestToken": "token"}}, nil
		}
		return map[string]any{"ResourceDescription": map[string]any{"Identifier": r.Resource.PhysicalID, "Properties": live}}, nil
	}))
}

func (r *recordedRead) request() *providers.Request {
	return &providers.Request{
		Scope: scope(), Type: r.Resource.ResourceType, Token: strings.Repeat("0", 32), Desired: r.Resource.Declared,
		Prior: &providers.Record{Type: r.Resource.ResourceType, PhysicalID: "id", Properties: r.Resource.Declared},
	}
}

// drift returns the paths in which a live model differs from the template.
func (r *recordedRead) drift(live string) ([]providers.Difference, error) {
	seen, err := r.provider(live, nil).Read(context.Background(), r.request())
	return seen.Differences, err
}

func (r *recordedRead) judgeDrift(result *tally) {
	differences, err := r.drift(string(kit.DocumentOf(r.LiveRaw)))
	if err != nil {
		result.find(r.name, "cannot be read: %v", err)
		return
	}
	for _, d := range differences {
		if at := withoutIndexes(d.Path); !r.tier(at, "declared", "undeclared") {
			result.find(r.name, "false drift: %s %s: %.100s is read as %.100s", r.Resource.ResourceType, at, kit.DocumentOf(d.Expected), kit.DocumentOf(d.Actual))
		}
	}
	for _, e := range r.Expected {
		top, _, _ := strings.Cut(e.Path, ".")
		top, _, _ = strings.Cut(top, "[")
		if e.Tier == "declared" && !slices.ContainsFunc(differences, func(d providers.Difference) bool { return schema.Covers([]string{top}, d.Path) }) {
			result.find(r.name, "missed drift: %s %s", r.Resource.ResourceType, e.Path)
		}
	}
}

// judgePatch updates a dirty record to its own properties, as a revert or a rollback does. That must never ask for a
// replacement, and the patch must apply to the model and leave no drift that was not there.
func (r *recordedRead) judgePatch(result *tally) {
	var document string
	live, req := kit.DocumentOf(r.LiveRaw), r.request()
	req.Op, req.Prior.Dirty = providers.Update, true
	provider, typeName := r.provider(string(live), &document), r.Resource.ResourceType
	prepared, err := provider.Prepare(context.Background(), req)
	if req.Memo = prepared.Memo; err == nil {
		_, err = provider.Update(context.Background(), req)
	}
	if err != nil {
		result.find(r.name, "cannot be updated: %s: %s", typeName, strings.TrimPrefix(err.Error(), "update "+typeName+" id: "))
	}
	if document == "" {
		return
	}
	var patched []byte
	patch, err := jsonpatch.DecodePatch([]byte(document))
	if err == nil {
		patched, err = patch.Apply([]byte(live))
	}
	var left []providers.Difference
	if err == nil {
		left, err = r.drift(string(patched))
	}
	if err != nil {
		result.find(r.name, "patch does not apply: %s: %v", typeName, err)
	}
	for _, d := range left {
		if at := withoutIndexes(d.Path); !schema.Covers(schema.Lookup(typeName).CreateOnly, at) {
			result.find(r.name, "drift outlasts the patch: %s %s", typeName, at)
		}
	}
}

// judgeDefaults holds an SDK provider's declaration to the values that AWS filled in: none may count as drift. It
// reports whether the type has such a provider.
func (r *recordedRead) judgeDefaults(result *tally) bool {
	differences, known := registry.Differences(r.Resource.ResourceType, r.Resource.Declared, r.LiveRaw)
	for _, d := range differences {
		if at := withoutIndexes(d.Path); d.Expected == nil && r.tier(at, "atDefault", "generated") && !r.tier(at, "declared", "undeclared") {
			result.find(r.name, "undeclared default: %s %s", r.Resource.ResourceType, at)
		}
	}
	return known
}
