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
	Parameters     *invocation     `json:",omitempty"`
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

type choice struct{ Variable, StringEquals, Next string }
