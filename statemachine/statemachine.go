// Package statemachine builds the workflow's definition and defines its payloads.
package statemachine

import "time"

// Functions are the ARNs that the workflow calls.
type Functions struct{ Plan, Resource, Advance string }

// The functions' timeouts. Rules about calls that may still be running rest on them.
const (
	TriggerTimeout  = 30 * time.Second
	PlanTimeout     = 120 * time.Second
	ResourceTimeout = 60 * time.Second
	AdvanceTimeout  = 120 * time.Second
	SweepTimeout    = 300 * time.Second
)

// Line is the outcome of one call of the resource function, at $.line of its output. It is what the
// console and the command's progress show.
type Line struct {
	Phase     string `json:"phase"`
	LogicalID string `json:"logicalId"`
	Type      string `json:"type"`
	Action    string `json:"action"`
	Route     string `json:"route,omitempty"`
	// Outcome is done, failed, skipped, waiting or parked; in a drift run, the drift status.
	Outcome string `json:"outcome"`
	Detail  string `json:"detail,omitempty"`
}

// Start is an execution's input. The execution is named after the run.
type Start struct {
	Run    string `json:"run"`
	Stack  string `json:"stack"`
	Action string `json:"action"`
	// Key and VersionID name the upload. A scheduled run has none.
	Key       string `json:"key,omitempty"`
	VersionID string `json:"versionId,omitempty"`
	// By is who uploaded it, as far as that is known.
	By string `json:"by,omitempty"`
	// Leg is n in the execution <run>-<n> that a long run hands over to, and 0 in the first.
	Leg int `json:"leg,omitempty"`
	// Delay is how many seconds a scheduled run waits first, so that many do not read at once.
	Delay int `json:"delay,omitempty"`
}
