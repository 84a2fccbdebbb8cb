package statemachine

import "time"

const (
	// MaxDepth is how deep lanes nest. The deepest works through its steps in turn.
	MaxDepth = 8
	// mapWidth is how many iterations an inline Map runs at once.
	mapWidth = 40
)

// Continue returns the lane as it goes on with a queue: it ends, takes the next step, waits for it, or forks.
func (l Lane) Continue(queue []Task, now time.Time) Lane {
	next := Lane{Line: l.Line, Pass: l.Pass, Depth: l.Depth, Width: l.Width}
	switch {
	case len(queue) == 0:
		return Lane{Line: l.Line, Next: NextEnd}
	case len(queue) > 1 && l.Depth < MaxDepth && l.Width != 1:
		return Lane{Line: l.Line, Next: NextFork, Lanes: Await(Spread(l.Pass, queue, l.Depth, l.Width), now)}
	}
	next.Next, next.Queue = NextStep, queue
	return Await([]Lane{next}, now)[0]
}

// label keeps the payload of the widest fan-out under Step Functions' limit of 256 KiB.
func (t Task) label() string { return t.LogicalID[max(0, len(t.LogicalID)-100):] }

// Seconds rounds up to the whole seconds that a Wait state takes.
func Seconds(d time.Duration) int { return int((max(d, 0) + time.Second - 1) / time.Second) }

// Spread deals tasks to the lanes of a Map below depth, dividing width among them. Where there are more than
// a Map runs at once, the lanes are groups that fork again.
func Spread(pass Pass, tasks []Task, depth, width int) []Lane {
	count := len(tasks)
	if width > 0 {
		count = min(count, width)
	}
	grouped := count > mapWidth && depth+1 < MaxDepth
	if grouped {
		count = (count + mapWidth - 1) / mapWidth
	}
	lanes := make([]Lane, min(count, mapWidth))
	for i, task := range tasks {
		lanes[i%len(lanes)].Queue = append(lanes[i%len(lanes)].Queue, task)
	}
	for i, lane := range lanes {
		share := width / len(lanes)
		if i < width%len(lanes) {
			share++
		}
		if grouped {
			lanes[i] = Lane{Next: NextFork, Lanes: Spread(pass, lane.Queue, depth+1, share)}
		} else {
			lanes[i] = Lane{LogicalID: lane.Queue[0].label(), Next: NextStep, Pass: pass, Depth: depth + 1, Width: share, Queue: lane.Queue}
		}
	}
	return lanes
}
