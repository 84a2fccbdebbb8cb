package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"updraft/engine/state"
	"updraft/events"
)

// discountOverlap withdraws what a drift run found, since a deploy may have been the cause.
func discountOverlap(report *events.Report) {
	const reason = "another run changed the stack while it was being read. Look for drift again"
	if report.HasChanges() {
		report.Warnings = append(report.Warnings, problem(events.CodeDriftOverlapped, reason))
	}
	for i, row := range report.Resources {
		if row.Drifted() {
			report.Resources[i].Drift, report.Resources[i].Differences, report.Resources[i].Reason = events.DriftUnknown, nil, reason
		}
	}
}

// announced is drift/<Stack>: the drift that subscribers have been told of, as a digest for each resource.
type announced struct {
	Digests map[string]string `json:"digests"`
}

func announcedKey(stack string) string { return "drift/" + stack }

// newDrift reports whether a drift run found something that has not been announced, and gives what to
// remember once it has been. A resource that could not be read keeps its entry.
func (c *call) newDrift(ctx context.Context, report *events.Report) (bool, func() error, error) {
	key := announcedKey(report.Stack)
	known, err := state.Read[announced](ctx, c.State, key)
	if err != nil {
		return false, nil, err
	}
	if known == nil {
		known = &announced{}
	}
	next, news := announced{Digests: map[string]string{}}, false
	for _, row := range report.Resources {
		switch earlier := known.Digests[row.LogicalID]; {
		case row.Drifted():
			next.Digests[row.LogicalID] = driftDigest(row)
			news = news || next.Digests[row.LogicalID] != earlier
		case row.Drift == events.DriftUnknown && earlier != "":
			next.Digests[row.LogicalID] = earlier
		}
	}
	return news, func() error {
		if maps.Equal(known.Digests, next.Digests) {
			return nil
		}
		return state.Write(ctx, c.State, key, &next)
	}, nil
}

// forgetDrift drops what a revert or an accept has dealt with, so that the same drift is news if it comes back.
func (c *call) forgetDrift(ctx context.Context, report *events.Report) error {
	key := announcedKey(report.Stack)
	known, err := state.Read[announced](ctx, c.State, key)
	if err != nil || known == nil {
		return err
	}
	for _, row := range report.Resources {
		if row.Drifted() && row.Status == events.ResourceDone {
			delete(known.Digests, row.LogicalID)
		}
	}
	return state.Write(ctx, c.State, key, known)
}

func driftDigest(row events.Resource) string {
	found := []any{row.PhysicalID, row.Drift}
	for _, d := range row.Differences {
		found = append(found, map[string]any{d.Path: d.Actual})
	}
	return fmt.Sprintf("%.12x", sha256.Sum256([]byte(unordered(found))))
}

// unordered spells a value the same whatever the order of its lists, which AWS may change from read to read.
func unordered(v any) string {
	var parts []string
	switch v := v.(type) {
	case map[string]any:
		for key, item := range v {
			parts = append(parts, strconv.Quote(key)+":"+unordered(item))
		}
	case []any:
		for _, item := range v {
			parts = append(parts, unordered(item))
		}
	default:
		return strconv.Quote(fmt.Sprint(v))
	}
	slices.Sort(parts)
	return "(" + strings.Join(parts, ",") + ")"
}
