package states

import (
	"cmp"
	"time"
)

// Timing is the time that Step Functions itself takes. The zero value takes none.
type Timing struct {
	// Edge passes after an execution's start, and again before its end.
	Edge time.Duration
	// BeforeTask passes between a task's TaskScheduled and TaskStarted, and AfterTask after its call has returned.
	BeforeTask, AfterTask time.Duration
	// Child is what a task that runs a child execution takes, beyond the child's own time.
	Child time.Duration
	// Gap, if set, is the least time from one task start of an execution to the next. For a branch's first task, k is
	// the number of the execution's branches that were open once it had opened; for a later task, those open now.
	Gap func(k int) time.Duration
}

// admit holds a task until its execution may start one more.
func (b *branch) admit() *failure {
	timing := b.m.cfg.Timing
	if timing.Gap == nil {
		return b.sleep(timing.BeforeTask)
	}
	b.m.mu.Lock()
	wait := max(0, time.Until(b.x.lastTask.Add(timing.Gap(cmp.Or(b.place, b.x.forks+1)))))
	b.x.lastTask, b.place = time.Now().Add(wait), 0
	b.m.mu.Unlock()
	return b.sleep(wait + timing.BeforeTask)
}

// countBranches changes the number of open branches, and returns it. A branch that waits for its own is not open.
func (b *branch) countBranches(change int) int {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	b.x.forks += change
	return b.x.forks + 1
}
