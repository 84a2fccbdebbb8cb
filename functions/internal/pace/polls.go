package pace

import (
	"cmp"
	"slices"
	"time"

	"updraft/schema"
)

// A crowd is steps on Cloud Control that are ready together, and that nothing waits for. How long a handler takes is
// not known, and a poll costs as much as a request. So all their requests go first, and then they poll in rounds.
type crowd struct {
	*queue
	members []*job
}

const smallestCrowd = 5

// gather finds the crowds. Every other step that polls has the calls for that set aside along with its request.
func gather(jobs []*job) (crowds []*crowd) {
	ends, together := make([]time.Duration, len(jobs)), map[time.Duration][]*job{}
	readyAt := func(j *job) (ready time.Duration) {
		for _, need := range j.Needs {
			ready = max(ready, ends[need])
		}
		return ready
	}
	for i, j := range jobs {
		if ends[i] = readyAt(j) + j.takes; j.closing > 0 && len(j.Dependents) == 0 {
			together[readyAt(j)] = append(together[readyAt(j)], j)
		}
	}
	for _, j := range jobs {
		if j.closing == 0 {
			continue
		}
		d := &j.draws[slices.IndexFunc(j.draws, func(d draw) bool { return d.Name == schema.CloudControlBucket })]
		members := together[readyAt(j)]
		if len(j.Dependents) > 0 || len(members) < smallestCrowd {
			d.calls += j.closing + 1 // one poll comes too soon
			continue
		}
		if d.polls, d.congested = d.polls+j.closing, true; members[0] == j {
			crowds = append(crowds, &crowd{d.queue, members})
		}
	}
	return crowds
}

// assignPolls gives each member its place in a round. One that is paced by a longer queue polls as any step does.
func (c *crowd) assignPolls() {
	members := slices.DeleteFunc(c.members, func(j *job) bool { return j.pacedBy != c.queue })
	slices.SortStableFunc(members, func(a, b *job) int { return cmp.Compare(a.Pace.Rank, b.Pace.Rank) })
	requests, round := 0, 0
	for _, j := range members {
		requests, round = j.Pace.Rank+j.callsOn(c.queue), round+j.closing
	}
	rank := requests
	for _, j := range members {
		j.Pace.Round, j.Pace.FirstPoll = round, rank
		rank += j.closing
	}
}
