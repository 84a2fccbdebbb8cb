package install

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"updraft/statemachine"
)

// parallelDescribes keeps well within DescribeExecution's burst of 250.
const parallelDescribes = 8

func childPrefix(run string) string { return "runs/" + run + "/children/" }

// RecordChildren lists the children of a fork under their run. It comes before the workflow is told of the fork, so
// no child runs unlisted.
func (i *Installation) RecordChildren(ctx context.Context, run string, lanes []statemachine.Lane) error {
	var group errgroup.Group
	for _, id := range statemachine.ChildIDs(lanes) {
		group.Go(func() error { return i.State.Put(ctx, childPrefix(run)+id, []byte("{}")) })
	}
	return group.Wait()
}

// children gives the ids of a run's children, pass by pass.
func (i *Installation) children(ctx context.Context, run string) ([]string, error) {
	ids, err := i.State.List(ctx, childPrefix(run))
	slices.SortStableFunc(ids, func(a, b string) int {
		if order := statemachine.ChildPass(a) - statemachine.ChildPass(b); order != 0 {
			return order
		}
		return len(a) - len(b)
	})
	return ids, err
}

// ChildARNs lists a run's child executions.
func (i *Installation) ChildARNs(ctx context.Context, run string) ([]string, error) {
	arns, err := i.children(ctx, run)
	for n, id := range arns {
		arns[n] = i.ExecutionARN(statemachine.ChildName(run, id), 0)
	}
	return arns, err
}

// LifeOfChildren asks whether a child of a run is open. Only those of its last wide pass can be: a pass ends when
// all its children have, or is fenced.
func (i *Installation) LifeOfChildren(ctx context.Context, run string) (Life, error) {
	ids, err := i.children(ctx, run)
	if err != nil || len(ids) == 0 {
		return Life{}, err
	}
	last := statemachine.ChildPass(ids[len(ids)-1])
	ids = slices.DeleteFunc(ids, func(id string) bool { return statemachine.ChildPass(id) != last })
	lives := make([]Life, len(ids))
	var group errgroup.Group
	group.SetLimit(parallelDescribes)
	for n, id := range ids {
		group.Go(func() (err error) { lives[n], _, err = i.describe(ctx, statemachine.ChildName(run, id)); return err })
	}
	var all Life
	err = group.Wait()
	for _, life := range lives {
		if all.Running = all.Running || life.Running; life.Stopped.After(all.Stopped) {
			all.Stopped = life.Stopped
		}
	}
	return all, err
}
