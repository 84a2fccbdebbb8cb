package states

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"
)

const (
	errAll        = "States.ALL"
	errTaskFailed = "States.TaskFailed"
	errTimeout    = "States.Timeout"
	errRuntime    = "States.Runtime"
	errDataLimit  = "States.DataLimitExceeded"
	errResultPath = "States.ResultPathMatchFailure"
)

// failure is an error of ASL.
type failure struct {
	name, cause string
	// abandoned is set when the branch was stopped from outside. Nothing handles that.
	abandoned bool
}

func abandoned() *failure { return &failure{abandoned: true} }

// in reports whether ErrorEquals matches. Nothing matches States.Runtime, and no wildcard States.DataLimitExceeded.
func (f *failure) in(names []string) bool {
	if f.abandoned || f.name == errRuntime {
		return false
	}
	return slices.Contains(names, f.name) || f.name != errDataLimit &&
		(slices.Contains(names, errAll) || f.name != errTimeout && slices.Contains(names, errTaskFailed))
}

// frame is how far a branch has come. It outlives a failure, so that a redrive can go on from it.
type frame struct {
	state      string   // "" once the branch has succeeded
	data       document // the state's input, or the branch's output
	entered    time.Time
	iterations []frame
}

// branch runs the top level, one iteration of a Map, or one branch of a Parallel.
type branch struct {
	m        *Machine
	x        *execution
	ctx      context.Context
	previous int
	redrives int
	// place is the k of Timing.Gap for the branch's first task, and 0 after it.
	place int
}

// scope is what the context object says during one state.
type scope struct {
	b       *branch
	state   string
	entered time.Time
	retries int
	item    map[string]any
}

func number(n int) json.Number     { return json.Number(strconv.Itoa(n)) }
func timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

func (sc *scope) object(section string) map[string]any {
	switch x := sc.b.x; section {
	case "Execution":
		return fields{"Id": x.ARN, "Name": x.Name, "Input": x.input.value, "RoleArn": sc.b.m.roleARN(),
			"StartTime": timestamp(x.Started), "RedriveCount": number(sc.b.redrives)}
	case "State":
		return fields{"Name": sc.state, "EnteredTime": timestamp(sc.entered), "RetryCount": number(sc.retries)}
	case "StateMachine":
		return fields{"Id": sc.b.m.cfg.ARN, "Name": sc.b.m.name}
	}
	return fields{"Item": sc.item}
}

func (sc *scope) runtime(format string, args ...any) *failure {
	return &failure{name: errRuntime, cause: fmt.Sprintf("An error occurred while executing the state '%s'. ", sc.state) + fmt.Sprintf(format, args...)}
}

// limitedDocument makes a document of v, unless it is over the limit.
func (sc *scope) limitedDocument(v any) (document, *failure) {
	d := newDocument(v)
	if len(d.text) > maxData {
		return d, &failure{name: errDataLimit, cause: "The state/task '" + sc.state + "' returned a result with a size exceeding the maximum number of bytes service limit."}
	}
	return d, nil
}

// emit adds an event, unless the execution has closed. The last event that fits is the execution's failure.
func (b *branch) emit(e Event) *failure {
	b.m.mu.Lock()
	defer b.m.mu.Unlock()
	if b.ctx.Err() != nil {
		return abandoned()
	}
	if len(b.x.history) >= maxEvents-1 {
		b.m.end(b.x, Failed, Event{Type: "ExecutionFailed", PreviousID: b.previous, Error: errRuntime,
			Cause: "The execution reached the maximum number of history events (25000)."})
		return abandoned()
	}
	e.PreviousID = b.previous
	b.previous = b.x.append(e)
	return nil
}

func (b *branch) sleep(d time.Duration) *failure {
	if d <= 0 {
		return nil
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-b.ctx.Done():
		return abandoned()
	}
}

func (b *branch) transition() *failure {
	var d time.Duration
	b.m.mu.Lock()
	b.m.transitions++
	if b.m.cfg.Transition != nil {
		d = b.m.cfg.Transition()
	}
	b.m.mu.Unlock()
	return b.sleep(d)
}

// run takes fr to the end of g, and leaves the output in fr.data.
func (b *branch) run(g *graph, fr *frame) *failure {
	for fr.state != "" {
		s := g.states[fr.state]
		if f := b.transition(); f != nil {
			return f
		}
		if fr.entered.IsZero() || s.Type == "Fail" {
			if f := b.emit(Event{Type: s.Type + "StateEntered", Name: s.name, Data: fr.data.text}); f != nil {
				return f
			}
			fr.entered = time.Now()
		}
		out, next, f := b.step(s, fr, &scope{b: b, state: s.name, entered: fr.entered})
		if f == nil {
			f = b.emit(Event{Type: s.Type + "StateExited", Name: s.name, Data: out.text})
		}
		if f != nil {
			return f
		}
		*fr = frame{state: next, data: out}
	}
	return nil
}

func (b *branch) step(s *state, fr *frame, sc *scope) (out document, next string, f *failure) {
	input, f := s.InputPath.get(fr.data.value, sc)
	if f != nil {
		return out, "", f
	}
	next = s.Next
	switch s.Type {
	case "Task", "Map", "Parallel":
		return b.work(s, fr, input, sc)
	case "Fail":
		return out, "", s.failure(input, sc)
	case "Pass":
		if input, f = s.Parameters.apply(input, sc); f != nil {
			return out, "", f
		}
		if s.Result != nil {
			result, _ := parseDocument(string(s.Result)) // it was read as JSON
			input = result.value
		}
		out, f = s.output(fr.data, input, sc)
		return out, next, f
	case "Choice":
		next, f = s.choose(input, sc)
	case "Wait":
		f = b.wait(s, input, sc)
	}
	if f != nil || s.InputPath.whole() && s.OutputPath.whole() {
		return fr.data, next, f
	}
	if input, f = s.OutputPath.get(input, sc); f == nil {
		out, f = sc.limitedDocument(input)
	}
	return out, next, f
}

func (b *branch) wait(s *state, input any, sc *scope) *failure {
	if s.Seconds != nil {
		return b.sleep(seconds(*s.Seconds) - time.Since(sc.entered))
	}
	n, f := s.SecondsPath.count(input, sc)
	if f != nil {
		return f
	}
	if n > maxSeconds {
		return sc.runtime("The SecondsPath parameter is over %d", maxSeconds)
	}
	return b.sleep(seconds(n) - time.Since(sc.entered))
}

func (s *state) choose(input any, sc *scope) (string, *failure) {
	for _, r := range s.Choices {
		if ok, f := r.matches(input, sc); ok || f != nil {
			return r.next, f
		}
	}
	if s.Default == "" {
		return "", sc.runtime("Failed to transition out of the state. The state does not point to a next state.")
	}
	return s.Default, nil
}

func (s *state) failure(input any, sc *scope) *failure {
	text := func(literal string, p *path, limit int) (string, *failure) {
		if p.given() {
			v, f := p.get(input, sc)
			if f != nil {
				return "", f
			}
			var ok bool
			if literal, ok = v.(string); !ok {
				return "", sc.runtime("The JSONPath '%s' does not reference a string", p.text)
			}
		}
		if utf8.RuneCountInString(literal) > limit {
			return "", sc.runtime("The error or cause is longer than its limit of %d characters", limit)
		}
		return literal, nil
	}
	name, f := text(s.Error, &s.ErrorPath, maxError)
	if f != nil {
		return f
	}
	cause, f := text(s.Cause, &s.CausePath, maxCause)
	if f != nil {
		return f
	}
	return &failure{name: name, cause: cause}
}

// output applies ResultSelector, ResultPath and OutputPath.
func (s *state) output(raw document, result any, sc *scope) (document, *failure) {
	result, f := s.ResultSelector.apply(result, sc)
	if f != nil || s.ResultPath.null && s.OutputPath.whole() {
		return raw, f
	}
	if result, f = merge(raw, &s.ResultPath, result); f != nil {
		return raw, f
	}
	if result, f = s.OutputPath.get(result, sc); f != nil {
		return raw, f
	}
	return sc.limitedDocument(result)
}

func merge(raw document, at *path, result any) (any, *failure) {
	if at.null {
		return raw.value, nil
	}
	merged, ok := place(raw.value, at.steps, result)
	if !ok {
		return nil, &failure{name: errResultPath, cause: "Unable to apply ResultPath " + at.text + " to the input"}
	}
	return merged, nil
}
