package journal

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"updraft/engine/plan"
	"updraft/engine/state"
)

// Stop is a reason for a run's lanes to start nothing new.
type Stop string

// The stops.
const (
	// Halt is set by a step that failed.
	Halt   Stop = "halt"
	Cancel Stop = "cancel"
	// Fence is set once the run is found dead, for any call of it that is still running.
	Fence Stop = "fence"
)

// PassFence is the stop for the calls of one pass, which has lost a child execution. The run goes on in the next.
func PassFence(pass string) Stop { return Fence + Stop("-"+pass) }

// Stops are those that a run has.
type Stops []Stop

// Has reports whether one is among them.
func (s Stops) Has(stop Stop) bool { return slices.Contains(s, stop) }

// Signal sets a stop.
func (s *Store) Signal(ctx context.Context, run string, stop Stop) error {
	return s.Bucket.Put(ctx, "runs/"+run+"/stop/"+string(stop), []byte("{}"))
}

// Stops reads a run's stops.
func (s *Store) Stops(ctx context.Context, run string) (Stops, error) {
	names, err := s.Bucket.List(ctx, "runs/"+run+"/stop/")
	stops := make(Stops, len(names))
	for i, name := range names {
		stops[i] = Stop(name)
	}
	return stops, err
}

type claim struct {
	By int `json:"by"`
}

// Claim returns the dependents, below limit, that a step which has succeeded is to start. Its result must be
// written first: S3 is strongly consistent, so the last of a dependent's needs to finish then sees all the
// others, and the claim lets only one go on. A repeated call gets the same dependents.
func (s *Store) Claim(ctx context.Context, ref Ref, pass string, step *plan.Step, limit int) ([]plan.Dependent, error) {
	mine := make([]bool, len(step.Dependents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads / 4)
	for i, dependent := range step.Dependents {
		if dependent.Index >= limit {
			continue
		}
		// With no other need, no other lane can start it.
		if mine[i] = len(dependent.Others) == 0; mine[i] {
			continue
		}
		group.Go(func() error {
			if ready, err := s.allSucceeded(ctx, ref, dependent.Others); err != nil || !ready {
				return err
			}
			key := ref.key(fmt.Sprintf("claims/%s/%05d", pass, dependent.Index))
			won, err := state.Create(ctx, s.Bucket, key, &claim{By: step.Index})
			if mine[i] = won; won || err != nil {
				return err
			}
			holder, err := state.Find[claim](ctx, s.Bucket, key)
			mine[i] = holder != nil && holder.By == step.Index
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var claimed []plan.Dependent
	for i, dependent := range step.Dependents {
		if mine[i] {
			claimed = append(claimed, dependent)
		}
	}
	return claimed, nil
}

// allSucceeded looks at the steps in growing batches, the latest first, since most callers find one missing.
func (s *Store) allSucceeded(ctx context.Context, ref Ref, steps []int) (bool, error) {
	for size := 8; len(steps) > 0; size = min(size*4, parallelReads) {
		batch := steps[max(0, len(steps)-size):]
		steps = steps[:len(steps)-len(batch)]
		results, err := s.Results(ctx, ref, batch)
		if err != nil || slices.ContainsFunc(results, func(e *Entry) bool { return !e.Succeeded() }) {
			return false, err
		}
	}
	return true, nil
}

// Results reads the results of some steps. A missing one is nil.
func (s *Store) Results(ctx context.Context, ref Ref, steps []int) ([]*Entry, error) {
	return s.results(ctx, state.Read, ref, steps)
}

// KnownResults is Results for steps that have finished, such as the needs of one that is under way.
func (s *Store) KnownResults(ctx context.Context, ref Ref, steps []int) ([]*Entry, error) {
	return s.results(ctx, state.Find, ref, steps)
}

func (s *Store) results(ctx context.Context, read reader[Entry], ref Ref, steps []int) ([]*Entry, error) {
	results := make([]*Entry, len(steps))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for i, step := range steps {
		group.Go(func() (err error) {
			results[i], err = s.entries.read(ctx, read, s.Bucket, ref.stepPrefix(step)+string(Result), maxCached)
			return err
		})
	}
	return results, group.Wait()
}

// Drawn lists the tickets that a pass has given out. Those of a child execution's pool, which is named
// <pass>/<child>, have a slash.
func (s *Store) Drawn(ctx context.Context, ref Ref, pass string) ([]string, error) {
	return s.Bucket.List(ctx, ref.key("tickets/"+pass+"/"))
}

// Draw takes one of a pass's tickets for a step, and reports false if none is left.
func (s *Store) Draw(ctx context.Context, ref Ref, pass string, tickets, step int) (bool, error) {
	for try := range 6 {
		drawn, err := s.Drawn(ctx, ref, pass)
		if err != nil {
			return false, err
		}
		var free []int
		for ticket := range tickets {
			if _, taken := slices.BinarySearch(drawn, strconv.Itoa(ticket)); !taken {
				free = append(free, ticket)
			}
		}
		if len(free) == 0 {
			break
		}
		// Steps that draw at the same moment reach for different tickets.
		ticket := free[(step*(2*try+1)+try)%len(free)]
		if won, err := state.Create(ctx, s.Bucket, ref.key(fmt.Sprintf("tickets/%s/%d", pass, ticket)), &claim{By: step}); won || err != nil {
			return won, err
		}
	}
	return false, nil
}
