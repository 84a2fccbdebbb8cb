package statemachine

import "encoding/json"

// The subset of Amazon States Language that the definition uses.

type machine struct {
	Comment         string           `json:",omitempty"`
	ProcessorConfig *processorConfig `json:",omitempty"`
	StartAt         string
	States          map[string]state
}

type processorConfig struct{ Mode string }

type state struct {
	Type           string
	Resource       string          `json:",omitempty"`
	Parameters     json.RawMessage `json:",omitempty"`
	InputPath      string          `json:",omitempty"`
	ItemsPath      string          `json:",omitempty"`
	MaxConcurrency int             `json:",omitempty"`
	ItemProcessor  *machine        `json:",omitempty"`
	Branches       []machine       `json:",omitempty"`
	TimeoutSeconds int             `json:",omitempty"`
	ResultPath     json.RawMessage `json:",omitempty"`
	OutputPath     string          `json:",omitempty"`
	Retry          []retrier       `json:",omitempty"`
	Catch          []catcher       `json:",omitempty"`
	Choices        []choice        `json:",omitempty"`
	Default        string          `json:",omitempty"`
	Seconds        int             `json:",omitempty"`
	SecondsPath    string          `json:",omitempty"`
	ErrorPath      string          `json:",omitempty"`
	CausePath      string          `json:",omitempty"`
	Next           string          `json:",omitempty"`
	End            bool            `json:",omitempty"`
}

type invocation struct {
	FunctionName string
	Payload      payload
}

type payload struct {
	Input     string `json:"input.$"`
	Execution string `json:"execution.$"`
	Warm      bool   `json:"warm,omitempty"`
}

type retrier struct {
	ErrorEquals     []string
	IntervalSeconds int
	BackoffRate     int
	MaxDelaySeconds int `json:",omitempty"`
	MaxAttempts     int
	JitterStrategy  string `json:",omitempty"`
}

type catcher struct {
	ErrorEquals []string
	ResultPath  json.RawMessage
	Next        string
}

type choice struct {
	Variable     string
	StringEquals string `json:",omitempty"`
	IsPresent    bool   `json:",omitempty"`
	Next         string
}

// start is the parameters of a task that runs a child execution.
type start struct {
	StateMachine string `json:"StateMachineArn.$"`
	Name         string `json:"Name.$"`
	Input        map[string]string
}

func encode[T machine | invocation | start | map[string]string](v T) json.RawMessage {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // only plain structs are encoded
	}
	return text
}
