package pace

import (
	"cmp"
	"slices"
	"time"

	"updraft/engine/journal"
	"updraft/engine/plan"
	"updraft/engine/step"
	"updraft/statemachine"
)

// longestWait bounds a Wait state, and so how long a halt or a cancel goes unseen.
const longestWait = time.Minute

// Tasks gives steps that have just become ready their times. Those that end a branch and have to wait anyway are
// lined up behind others of their queue: each then starts by how the one before it fared, and needs no lane of its own.
func Tasks(ready []plan.Dependent, served *statemachine.Served, now time.Time) []statemachine.Task {
	var paced, others []statemachine.Task
	lines := map[int][]*statemachine.Turn{}
	followers := map[int]int{}
	ready = slices.SortedStableFunc(slices.Values(ready), func(a, b plan.Dependent) int { return cmp.Compare(rankOf(a), rankOf(b)) })
	for _, s := range ready {
		task, p := statemachine.Task{Step: s.Index, LogicalID: s.Address}, s.Pace
		if p == nil {
			others = append(others, task)
			continue
		}
		delay := p.Delay
		if served != nil {
			delay = max(0, delay-time.Duration((*served)[p.Queue])*time.Millisecond)
		}
		if line := lines[p.Queue]; p.Lanes > 0 && delay > 0 && len(line) >= p.Lanes {
			head := line[len(line)-p.Lanes+followers[p.Queue]%p.Lanes]
			head.Behind = append(head.Behind, statemachine.Follower{Step: s.Index, Rank: p.Rank, Delay: p.Delay.Milliseconds()})
			followers[p.Queue]++
			continue
		}
		// The wait is counted from the start of the lane, so a slow fan-out does not bunch the steps up.
		waits := min(delay.Truncate(time.Second), longestWait)
		task.Due, task.Turn = now.Add(waits).UnixMilli(), &statemachine.Turn{Hold: (delay - waits).Milliseconds()}
		if paced = append(paced, task); p.Lanes > 0 {
			lines[p.Queue] = append(lines[p.Queue], task.Turn)
		}
	}
	// Time that a queue loses at its start is never made up, so its lanes come first.
	return append(paced, others...)
}

func rankOf(s plan.Dependent) int {
	if s.Pace == nil {
		return 0
	}
	return s.Pace.Rank
}

// NotBefore is when a task's step may begin.
func NotBefore(task statemachine.Task, now time.Time) time.Time {
	const stale = 10 * time.Second
	switch turn := task.Turn; {
	case turn == nil:
		return time.Time{}
	case turn.At != 0:
		return time.UnixMilli(turn.At)
	case now.Sub(time.UnixMilli(task.Due)) > stale:
		now = time.UnixMilli(task.Due) // it has waited in a lane's queue instead
	}
	return now.Add(time.Duration(task.Turn.Hold) * time.Millisecond)
}

// Next takes a task that has had a call. It returns the Turn that the task keeps, and the task that follows it in line
// if that may now go.
func Next(task statemachine.Task, outcome step.Outcome, now time.Time) (*statemachine.Turn, []statemachine.Task) {
	if task.Turn == nil {
		return nil, nil
	}
	turn := &statemachine.Turn{At: outcome.Slot.UnixMilli(), Follows: task.Turn.Follows}
	behind := task.Turn.Behind
	if len(behind) == 0 || outcome.Stopped || outcome.Wait > 0 && outcome.Queued {
		turn.Behind = behind
		return turn, nil
	}
	at := outcome.SlotOf(behind[0].Rank, time.Duration(behind[0].Delay)*time.Millisecond)
	due := now.Add(min(at.Sub(now)-step.WakeEarly, longestWait))
	return turn, []statemachine.Task{{
		Step: behind[0].Step, Due: due.UnixMilli(), Turn: &statemachine.Turn{At: at.UnixMilli(), Follows: true, Behind: behind[1:]},
	}}
}

// Served says how much of each long queue the earlier passes over a phase have got through.
func Served(log *journal.Log) *statemachine.Served {
	const worthTelling = 2000 // milliseconds
	first := map[int]*plan.Pace{}
	for i := range log.Phase.Steps {
		if p := log.Phase.Steps[i].Pace; p != nil && log.Entries[i] == nil && (first[p.Queue] == nil || p.Rank < first[p.Queue].Rank) {
			first[p.Queue] = p
		}
	}
	served := statemachine.Served{}
	for queue, p := range first {
		if p.Rank > 0 && p.Delay.Milliseconds() >= worthTelling {
			served[queue] = p.Delay.Milliseconds()
		}
	}
	if len(served) == 0 || len(log.Entries) == 0 {
		return nil
	}
	return &served
}
