package run

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	"updraft/engine/state"
	"updraft/events"
)

// discountOverlap withdraws what a drift run found, since a deploy may have been the cause.
func discountOverlap(report *events.Report) {
	for i, row := range report.Resources {
		if row.Drift == events.Modified || row.Drift == events.Deleted {
			report.Resources[i].Drift, report.Resources[i].Differences = events.DriftUnknown, nil
			report.Resources[i].Reason = "another run changed the stack while it was being read. Look for drift again"
		}
	}
}

// announced is drift/<Stack>: the drift that subscribers have been told of, as a digest for each resource.
type announced struct {
	Digests map[string]string `json:"digests"`
}

// newDrift reports whether a drift run found something that has not been announced, and gives what to
// remember once it has been. A resource that could not be read keeps its entry.
func (c *call) newDrift(ctx context.Context, report *events.Report) (bool, func() error, error) {
	key := "drift/" + report.Stack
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
		case row.Drift == events.Modified || row.Drift == events.Deleted:
			found, err := json.Marshal(events.Resource{PhysicalID: row.PhysicalID, Drift: row.Drift, Differences: row.Differences})
			if err != nil {
				return false, nil, err
			}
			next.Digests[row.LogicalID] = fmt.Sprintf("%.12x", sha256.Sum256(found))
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
