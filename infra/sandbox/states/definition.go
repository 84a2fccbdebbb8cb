package states

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

var lambdaInvoke = regexp.MustCompile(`^arn:aws[a-z-]*:states:::lambda:invoke$`)

// graph is a definition, a Map's ItemProcessor or a branch of a Parallel.
type graph struct {
	Comment         string
	StartAt         string
	States          map[string]json.RawMessage
	QueryLanguage   string
	TimeoutSeconds  int
	ProcessorConfig *struct{ Mode string }

	states map[string]*state
}

type state struct {
	Type, Comment, Next string
	End                 bool

	InputPath, OutputPath, ResultPath path
	Parameters, ResultSelector        *template
	Retry                             []retrier
	Catch                             []catcher

	Resource       string
	TimeoutSeconds *int

	ItemsPath, MaxConcurrencyPath path
	ItemSelector                  *template
	ItemProcessor                 *graph
	MaxConcurrency                int

	Branches []*graph

	Choices []*rule
	Default string

	Seconds     *int
	SecondsPath path

	Result json.RawMessage

	Error, Cause         string
	ErrorPath, CausePath path

	name string
	// child is set for a Task that runs a child execution.
	child bool
}

type retrier struct {
	ErrorEquals                                   []string
	IntervalSeconds, MaxAttempts, MaxDelaySeconds *int
	BackoffRate                                   *float64
	JitterStrategy, Comment                       string
}

type catcher struct {
	ErrorEquals   []string
	Next, Comment string
	ResultPath    path
}

// fieldsOf lists what a type of state may have beside Type and Comment.
func fieldsOf(stateType string) []string {
	const flow, work = "InputPath OutputPath Next End ", "ResultPath ResultSelector Retry Catch "
	return strings.Fields(map[string]string{
		"Task":     flow + work + "Resource Parameters TimeoutSeconds",
		"Map":      flow + work + "ItemsPath ItemSelector ItemProcessor MaxConcurrency MaxConcurrencyPath",
		"Parallel": flow + work + "Branches",
		"Pass":     flow + "ResultPath Parameters Result",
		"Wait":     flow + "Seconds SecondsPath",
		"Choice":   "InputPath OutputPath Choices Default",
		"Succeed":  "InputPath OutputPath",
		"Fail":     "Error Cause ErrorPath CausePath",
	}[stateType])
}

func decodeStrictly(data []byte, into any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.DisallowUnknownFields()
	return dec.Decode(into)
}

func parseDefinition(text string) (*graph, error) {
	if len(text) > maxDefinition {
		return nil, fmt.Errorf("it has %d bytes, and the limit is %d", len(text), maxDefinition)
	}
	var g graph
	if err := decodeStrictly([]byte(text), &g); err != nil {
		return nil, err
	}
	if g.ProcessorConfig != nil || g.TimeoutSeconds < 0 {
		return nil, errors.New("the top level takes no ProcessorConfig and no negative TimeoutSeconds")
	}
	return &g, g.compile(map[string]bool{})
}

// compile parses the states. Names holds those seen so far: AWS wants them unique over the whole definition.
func (g *graph) compile(names map[string]bool) error {
	if g.QueryLanguage != "" && g.QueryLanguage != "JSONPath" {
		return fmt.Errorf("QueryLanguage %s is not supported", g.QueryLanguage)
	}
	g.states = make(map[string]*state, len(g.States))
	for _, name := range slices.Sorted(maps.Keys(g.States)) {
		if names[name] || name == "" || len(name) > maxName {
			return fmt.Errorf("state %q: a name must be unique in the definition and have 1 to %d characters", name, maxName)
		}
		names[name] = true
		s, err := parseState(g.States[name], names)
		if err != nil {
			return fmt.Errorf("state %q: %w", name, err)
		}
		s.name, g.states[name] = name, s
	}
	reached, ends := map[string]bool{}, false
	for queue := []string{g.StartAt}; len(queue) > 0; queue = queue[1:] {
		s := g.states[queue[0]]
		if s == nil {
			return fmt.Errorf("there is no state %q to go to at this level", queue[0])
		}
		if !reached[s.name] {
			reached[s.name] = true
			ends = ends || s.End || s.Type == "Succeed" || s.Type == "Fail"
			queue = append(queue, s.targets()...)
		}
	}
	for name := range g.states {
		if !reached[name] {
			return fmt.Errorf("state %q cannot be reached", name)
		}
	}
	if !ends {
		return fmt.Errorf("no terminal state follows %q", g.StartAt)
	}
	g.States = nil
	return nil
}

func (s *state) targets() []string {
	var to []string
	for _, name := range []string{s.Next, s.Default} {
		if name != "" {
			to = append(to, name)
		}
	}
	for _, r := range s.Choices {
		to = append(to, r.next)
	}
	for _, c := range s.Catch {
		to = append(to, c.Next)
	}
	return to
}

func parseState(raw json.RawMessage, names map[string]bool) (*state, error) {
	var fields map[string]json.RawMessage
	var s state
	if err := json.Unmarshal(raw, &fields); err != nil {
		return nil, err
	}
	_ = json.Unmarshal(fields["Type"], &s.Type) // a bad one is refused next
	allowed := fieldsOf(s.Type)
	if len(allowed) == 0 {
		return nil, fmt.Errorf("type %q is not supported", s.Type)
	}
	for name := range fields {
		if name != "Type" && name != "Comment" && !slices.Contains(allowed, name) {
			return nil, fmt.Errorf("field %s is not supported in a %s state", name, s.Type)
		}
	}
	if err := decodeStrictly(raw, &s); err != nil {
		return nil, err
	}
	if slices.Contains(allowed, "Next") && s.End == (s.Next != "") {
		return nil, errors.New("it needs either Next or End")
	}
	if err := errors.Join(s.check(), s.checkHandlers(), checkResultPath(s.ResultPath)); err != nil {
		return nil, err
	}
	if s.Type == "Map" {
		return &s, s.ItemProcessor.compile(names)
	}
	for _, branch := range s.Branches {
		if err := branch.compile(names); err != nil {
			return nil, err
		}
	}
	return &s, nil
}

func (s *state) check() error {
	switch s.Type {
	case "Task":
		return s.checkTask()
	case "Map":
		p := s.ItemProcessor
		if p == nil || p.TimeoutSeconds != 0 || p.ProcessorConfig != nil && p.ProcessorConfig.Mode != "INLINE" {
			return errors.New("it needs an inline ItemProcessor, which has no TimeoutSeconds")
		}
		if s.MaxConcurrency < 0 || s.MaxConcurrency > 0 && s.MaxConcurrencyPath.given() {
			return errors.New("it takes a MaxConcurrency that is not negative, or MaxConcurrencyPath")
		}
	case "Parallel":
		if len(s.Branches) == 0 || slices.ContainsFunc(s.Branches, func(g *graph) bool { return g == nil || g.TimeoutSeconds != 0 || g.ProcessorConfig != nil }) {
			return errors.New("it needs Branches, which have no TimeoutSeconds and no ProcessorConfig")
		}
	case "Choice":
		if len(s.Choices) == 0 || slices.Contains(s.Choices, nil) {
			return errors.New("it needs Choices")
		}
	case "Wait":
		if (s.Seconds != nil) == s.SecondsPath.given() || !within(s.Seconds, 0, maxSeconds) {
			return fmt.Errorf("it needs either Seconds, from 0 to %d, or SecondsPath", maxSeconds)
		}
	case "Fail":
		if s.Error != "" && s.ErrorPath.given() || s.Cause != "" && s.CausePath.given() {
			return errors.New("Error and Cause each exclude their Path form")
		}
	}
	return nil
}

func (s *state) checkTask() error {
	if s.child = startExecution.MatchString(s.Resource); !s.child && !lambdaInvoke.MatchString(s.Resource) {
		return fmt.Errorf("resource %q is not supported: only lambda:invoke and states:startExecution.sync:2 are", s.Resource)
	}
	if !within(s.TimeoutSeconds, 1, maxSeconds) {
		return errors.New("TimeoutSeconds must be positive")
	}
	var parameters map[string]any
	if s.Parameters != nil {
		parameters = s.Parameters.root.(map[string]any)
	}
	if s.child && s.TimeoutSeconds != nil {
		return errors.New("TimeoutSeconds is not supported with startExecution")
	}
	if s.child {
		return checkChildParameters(parameters)
	}
	if parameters["FunctionName"] == nil {
		return errors.New("Parameters needs FunctionName")
	}
	for name := range parameters {
		if name != "FunctionName" && name != "Payload" {
			return fmt.Errorf("parameter %s is not supported", name)
		}
	}
	return nil
}

func (s *state) checkHandlers() error {
	var errs []error
	for i, r := range s.Retry {
		errs = append(errs, checkErrorNames(r.ErrorEquals, i == len(s.Retry)-1))
		if !within(r.IntervalSeconds, 1, maxSeconds) || !within(r.MaxAttempts, 0, maxSeconds) || !within(r.MaxDelaySeconds, 1, 31622400) ||
			r.BackoffRate != nil && *r.BackoffRate < 1 || !slices.Contains([]string{"", "FULL", "NONE"}, r.JitterStrategy) {
			errs = append(errs, fmt.Errorf("retrier %d has a value out of range", i))
		}
	}
	for i, c := range s.Catch {
		errs = append(errs, checkErrorNames(c.ErrorEquals, i == len(s.Catch)-1), checkResultPath(c.ResultPath))
	}
	return errors.Join(errs...)
}

func checkErrorNames(names []string, last bool) error {
	if len(names) == 0 || slices.Contains(names, errAll) && (len(names) > 1 || !last) {
		return errors.New("ErrorEquals cannot be empty, and States.ALL must stand alone and last")
	}
	known := []string{errAll, errTaskFailed, errTimeout, errDataLimit, errResultPath, errRuntime, "States.Permissions"}
	for _, name := range names {
		if strings.HasPrefix(name, "States.") && !slices.Contains(known, name) {
			return fmt.Errorf("error name %s is not supported", name)
		}
	}
	return nil
}

func checkResultPath(p path) error {
	if p.context || strings.Contains(p.text, "[") {
		return fmt.Errorf("ResultPath %s must name a field of the input", p.text)
	}
	return nil
}

func within(n *int, low, high int) bool { return n == nil || *n >= low && *n <= high }
