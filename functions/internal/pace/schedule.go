// Package pace spreads a phase's steps over time, so that they keep to AWS's rates and take turns on a shared parent.
// It makes the schedule and gives it to lanes. How a step adapts it to what AWS answers is in package step.
package pace

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"updraft/engine/plan"
	"updraft/events"
	"updraft/schema"
)

const (
	// hopTime is what the workflow and the journal add to a step, and callTime what a changing call takes.
	hopTime  = 300 * time.Millisecond
	callTime = 200 * time.Millisecond
	// headroom is how many times its planned rate the lanes of a queue can carry.
	headroom = 4
	// maxGrants bounds the results that a step reads to learn when its access last changed.
	maxGrants = 16
)

// Schedule gives the steps of a phase their Pace and their Grants. rows are the actions that the plan expects, where
// it has them. Steps choose their times in the order of the work that follows them, so the critical path goes first.
func Schedule(phase *plan.Phase, rows []events.Resource) {
	expected := make(map[string]*events.Resource, len(rows))
	for i := range rows {
		expected[rows[i].LogicalID] = &rows[i]
	}
	steps, queues := phase.Steps, map[string]*queue{}
	jobs := make([]*job, len(steps))
	for i := range steps {
		jobs[i] = newJob(&steps[i], expected[steps[i].Resource.Address], queues)
	}
	for _, j := range slices.Backward(jobs) {
		j.height += j.takes
		for _, need := range j.Needs {
			jobs[need].height = max(jobs[need].height, j.height)
		}
	}
	// A step is higher than all that need it, so this order has it before them.
	for _, j := range slices.SortedStableFunc(slices.Values(jobs), func(a, b *job) int { return cmp.Compare(b.height, a.height) }) {
		j.place(jobs)
		j.findGrants(jobs)
	}
	// A step that is in several queues keeps the pace of the longest.
	longestLast := slices.SortedFunc(maps.Values(queues), func(a, b *queue) int {
		return cmp.Or(cmp.Compare(a.length(), b.length()), cmp.Compare(a.Name, b.Name))
	})
	for number, q := range longestLast {
		if q.congested {
			q.assign(number)
		}
	}
	for i := range steps {
		for k, dependent := range steps[i].Dependents {
			steps[i].Dependents[k].Pace = steps[dependent.Index].Pace
		}
	}
}

// job is a step while it is being scheduled. Its times count from the start of the phase.
type job struct {
	*plan.Step
	draws []draw
	// quick is set if the step is done when its calls return, and polled if its polls draw on a bucket that it shares.
	quick, polled, grantsAccess bool
	// height is the time from its start to the end of all that follows it.
	takes, height, ready, start time.Duration
}

type draw struct {
	*queue
	calls int
}

// place takes the first time at which all of the job's queues have room.
func (j *job) place(jobs []*job) {
	for _, need := range j.Needs {
		j.ready = max(j.ready, jobs[need].start+jobs[need].takes)
	}
	j.start = j.ready
	for moved := true; moved; {
		moved = false
		for _, d := range j.draws {
			if at := d.timeOf(d.firstFree(j.start, d.calls)) / time.Duration(d.grain()); at > j.start {
				j.start, d.congested, moved = at, true, true
			}
		}
	}
	for _, d := range j.draws {
		first := d.firstFree(j.start, d.calls)
		end := first + d.calls*d.grain()
		for slot := first; slot < end; slot++ {
			d.next[slot] = end
		}
		d.jobs, d.total = append(d.jobs, j), d.total+d.calls
	}
}

// findGrants lists the steps, among all that the job rests on, that are the last to change a role, a policy or a key.
func (j *job) findGrants(jobs []*job) {
	var grants []int
	for _, need := range j.Needs {
		if jobs[need].grantsAccess {
			grants = append(grants, need)
		} else {
			grants = append(grants, jobs[need].Grants...)
		}
	}
	slices.SortFunc(grants, func(a, b int) int {
		return cmp.Or(cmp.Compare(jobs[b].start+jobs[b].takes, jobs[a].start+jobs[a].takes), cmp.Compare(a, b))
	})
	grants = slices.Compact(grants)
	j.Grants = slices.Clone(grants[:min(len(grants), maxGrants)])
}

// A queue is a token bucket, laid out as a slot for each call. A call may use the slot of any token that would still
// be in the bucket, so calls that are placed in any order never exceed the burst and the rate.
type queue struct {
	schema.Bucket
	// next leads from a slot that is taken towards one that is free.
	next      map[int]int
	jobs      []*job
	total     int
	congested bool
}

// grain is how many slots a call takes. Without a burst to absorb a call that comes between two, they are finer.
func (q *queue) grain() int {
	const slotsASecond = 20
	if q.Burst > 1 {
		return 1
	}
	return int(math.Ceil(slotsASecond / q.Rate))
}

func (q *queue) timeOf(calls int) time.Duration {
	return time.Duration(float64(calls) / q.Rate * float64(time.Second))
}

func (q *queue) length() time.Duration { return q.timeOf(q.total - q.Burst) }

// firstFree returns the first of the free slots in a row that some calls, made at or after a time, can use.
func (q *queue) firstFree(from time.Duration, calls int) int {
	const rounding = 1e-6
	first := q.free(int(math.Floor(from.Seconds()*q.Rate*float64(q.grain())+rounding)) - (q.Burst - 1))
	for slot := first + 1; slot < first+calls*q.grain(); slot++ {
		if free := q.free(slot); free != slot {
			first, slot = free, free
		}
	}
	return first
}

func (q *queue) free(slot int) int {
	next, taken := q.next[slot]
	if !taken {
		return slot
	}
	q.next[slot] = q.free(next)
	return q.next[slot]
}

func (q *queue) assign(number int) {
	slices.SortStableFunc(q.jobs, func(a, b *job) int { return cmp.Compare(a.start, b.start) })
	rank := 0
	for _, j := range q.jobs {
		calls := j.draws[slices.IndexFunc(j.draws, func(d draw) bool { return d.queue == q })].calls
		j.Pace = &plan.Pace{Queue: number, Rank: rank, Total: q.total, Rate: q.Rate, Burst: q.Burst, Delay: (j.start - j.ready).Round(time.Millisecond)}
		rank += calls
		// A new role could hold up a step and all behind it. Dependents would fork its lane, which nests only so deep.
		if j.quick && len(j.Grants) == 0 && len(j.Dependents) == 0 {
			j.Pace.Lanes = int(math.Ceil(headroom * q.Rate * j.takes.Seconds() / float64(calls)))
		}
		if j.polled {
			j.Pace.Poll = q.timeOf(len(q.jobs))
		}
	}
}
