package states

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"
)

// work runs a Task, a Map or a Parallel, with its Retry and Catch.
func (b *branch) work(s *state, fr *frame, input any, sc *scope) (out document, next string, f *failure) {
	attempts := make([]int, len(s.Retry))
	for {
		var result any
		if s.Type == "Task" {
			result, f = b.task(s, input, sc)
		} else {
			result, f = b.fanOut(s, fr, input, sc)
		}
		if f == nil {
			if out, f = s.output(fr.data, result, sc); f == nil {
				return out, s.Next, nil
			}
		}
		i := slices.IndexFunc(s.Retry, func(r retrier) bool { return f.in(r.ErrorEquals) })
		if i < 0 || attempts[i] >= valueOr(s.Retry[i].MaxAttempts, 3) {
			break
		}
		if f = b.sleep(b.backoff(s.Retry[i], attempts[i])); f == nil {
			f = b.transition()
		}
		if f != nil {
			return out, "", f
		}
		attempts[i]++
		sc.retries++
		fr.iterations = nil // a retry, unlike a redrive, runs the successful iterations again
	}
	for _, c := range s.Catch {
		if f.in(c.ErrorEquals) {
			merged, f := merge(fr.data, &c.ResultPath, fields{"Error": f.name, "Cause": f.cause})
			if f == nil {
				out, f = sc.limitedDocument(merged)
			}
			return out, c.Next, f
		}
	}
	return out, "", f
}

func valueOr[T any](p *T, otherwise T) T {
	if p == nil {
		return otherwise
	}
	return *p
}

func (b *branch) backoff(r retrier, attempt int) time.Duration {
	delay := float64(valueOr(r.IntervalSeconds, 1)) * math.Pow(valueOr(r.BackoffRate, 2), float64(attempt))
	delay = min(delay, float64(valueOr(r.MaxDelaySeconds, maxSeconds)))
	if r.JitterStrategy == "FULL" {
		b.m.mu.Lock()
		delay *= b.m.cfg.Random()
		b.m.mu.Unlock()
	}
	return time.Duration(delay * float64(time.Second))
}

func (b *branch) task(s *state, input any, sc *scope) (any, *failure) {
	filled, f := s.Parameters.apply(input, sc)
	if f != nil {
		return nil, f
	}
	parameters, f := sc.limitedDocument(filled)
	if f != nil {
		return nil, f
	}
	function, ok := filled.(fields)["FunctionName"].(string)
	if !ok && !s.child {
		return nil, sc.runtime("FunctionName is not a string")
	}
	timeout := valueOr(s.TimeoutSeconds, 0)
	if f = b.emit(Event{Type: "TaskScheduled", Name: s.name, Child: s.child, Data: parameters.text, Number: timeout}); f == nil {
		f = b.admit()
	}
	if f == nil {
		f = b.emit(Event{Type: "TaskStarted", Name: s.name, Child: s.child})
	}
	if f != nil {
		return nil, f
	}
	var returned any
	if s.child {
		returned, f = b.child(s, filled.(fields))
	} else {
		payload := "{}"
		if v, ok := filled.(fields)["Payload"]; ok {
			payload = newDocument(v).text
		}
		returned, f = b.invoke(function, payload, timeout)
		returned = fields{"ExecutedVersion": "$LATEST", "Payload": returned, "StatusCode": number(200)}
	}
	var result document
	if f = cmp.Or(b.sleep(b.m.cfg.Timing.AfterTask), f); f == nil {
		result, f = sc.limitedDocument(returned)
	}
	if f == nil {
		return result.value, b.emit(Event{Type: "TaskSucceeded", Name: s.name, Child: s.child, Data: result.text})
	}
	e := Event{Type: "TaskFailed", Name: s.name, Child: s.child, Error: f.name, Cause: f.cause}
	if f.name == errTimeout {
		e.Type = "TaskTimedOut"
	}
	return nil, cmp.Or(b.emit(e), f)
}

func (b *branch) invoke(function, payload string, timeout int) (any, *failure) {
	var reply []byte
	var err error
	done := make(chan struct{})
	b.m.wg.Go(func() {
		defer close(done)
		reply, err = b.m.cfg.Invoke(context.WithValue(b.m.ctx, executionKey{}, b.x.Name), function, []byte(payload))
	})
	var expired <-chan time.Time
	if timeout > 0 {
		timer := time.NewTimer(seconds(timeout))
		defer timer.Stop()
		expired = timer.C
	}
	select {
	case <-done:
	case <-expired:
		return nil, &failure{name: errTimeout}
	case <-b.ctx.Done():
		return nil, abandoned()
	}
	if err != nil {
		name, cause := "Lambda.ServiceException", err.Error()
		if named, ok := errors.AsType[TaskError](err); ok {
			name, cause = named.TaskError()
		}
		return nil, &failure{name: truncate(name, maxError), cause: truncate(cause, maxCause)}
	}
	if len(reply) == 0 {
		return nil, nil
	}
	d, err := parseDocument(string(reply))
	if err != nil {
		return nil, &failure{name: errRuntime, cause: "The function's result is not JSON: " + err.Error()}
	}
	return d.value, nil
}

func truncate(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	runes := []rune(s)
	return string(runes[:min(limit, len(runes))])
}

// iterations makes a frame for each item, or for each branch.
func (s *state) iterations(input any, sc *scope) ([]frame, *failure) {
	if s.Type == "Parallel" {
		data, f := sc.limitedDocument(input)
		frames := make([]frame, len(s.Branches))
		for i, branch := range s.Branches {
			frames[i] = frame{state: branch.StartAt, data: data}
		}
		return frames, f
	}
	found, f := s.ItemsPath.get(input, sc)
	if f != nil {
		return nil, f
	}
	items, ok := found.([]any)
	if !ok {
		return nil, sc.runtime("Reference path %q must point to array.", cmp.Or(s.ItemsPath.text, "$"))
	}
	frames := make([]frame, len(items))
	for i, item := range items {
		if s.ItemSelector != nil {
			itemScope := *sc
			itemScope.item = fields{"Index": number(i), "Value": item}
			if item, f = s.ItemSelector.apply(input, &itemScope); f != nil {
				return nil, f
			}
		}
		frames[i].state = s.ItemProcessor.StartAt
		if frames[i].data, f = sc.limitedDocument(item); f != nil {
			return nil, f
		}
	}
	return frames, nil
}

func (b *branch) fanOut(s *state, fr *frame, input any, sc *scope) (_ any, f *failure) {
	width := s.MaxConcurrency
	if s.MaxConcurrencyPath.given() {
		width, f = s.MaxConcurrencyPath.count(input, sc)
	}
	if f == nil && fr.iterations == nil {
		fr.iterations, f = s.iterations(input, sc)
	}
	if f == nil {
		f = b.emit(Event{Type: s.Type + "StateStarted", Name: s.name, Number: len(fr.iterations)})
	}
	if f != nil {
		return nil, f
	}
	if f = b.iterate(s, fr.iterations, min(cmp.Or(width, maxIterations), maxIterations)); f != nil {
		return nil, cmp.Or(b.emitUnlinked(Event{Type: s.Type + "StateFailed", Name: s.name}), f)
	}
	results := make([]any, len(fr.iterations))
	for i := range results {
		results[i] = fr.iterations[i].data.value
	}
	// The outputs count together even when ResultPath discards them.
	if _, f = sc.limitedDocument(results); f != nil {
		return nil, cmp.Or(b.emitUnlinked(Event{Type: s.Type + "StateFailed", Name: s.name}), f)
	}
	return results, b.emitUnlinked(Event{Type: s.Type + "StateSucceeded", Name: s.name})
}

// emitUnlinked adds an event that no later one names as its previous, as AWS does with the end of a Map.
func (b *branch) emitUnlinked(e Event) *failure {
	side := *b
	return side.emit(e)
}

// iterate runs the unfinished frames, width at once. The first failure abandons the others.
func (b *branch) iterate(s *state, frames []frame, width int) (first *failure) {
	ctx, cancel := context.WithCancel(b.ctx)
	defer cancel()
	var wg sync.WaitGroup
	var mu sync.Mutex
	last := b.previous
	slots := make(chan struct{}, width)
	b.countBranches(-1)
	defer b.countBranches(1)
	for i := range frames {
		if frames[i].state == "" {
			continue
		}
		slots <- struct{}{}
		lane := *b
		lane.ctx = ctx
		// A Parallel's branches have no events of their own.
		g, emit := s.ItemProcessor, lane.emit
		if s.Type == "Parallel" {
			g, emit = s.Branches[i], func(Event) *failure { return nil }
		}
		if emit(Event{Type: "MapIterationStarted", Name: s.name, Number: i}) != nil {
			break
		}
		lane.place = b.countBranches(1)
		wg.Go(func() {
			defer func() { b.countBranches(-1); <-slots }()
			f := lane.run(g, &frames[i])
			e := Event{Type: "MapIterationSucceeded", Name: s.name, Number: i}
			mu.Lock()
			defer mu.Unlock()
			if f != nil {
				e.Type = "MapIterationAborted"
				if first == nil && !f.abandoned {
					e.Type, first = "MapIterationFailed", f
					cancel()
				}
			}
			lane.ctx = b.ctx
			if emit(e) == nil && e.Type != "MapIterationAborted" {
				last = lane.previous
			}
		})
	}
	wg.Wait()
	b.previous = last
	if b.ctx.Err() != nil {
		return abandoned()
	}
	return first
}
