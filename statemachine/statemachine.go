// Package statemachine builds the workflow's definition and defines its payloads.
package statemachine

import "time"

// Functions are the ARNs that the workflow calls.
type Functions struct{ Partition, Plan, Resource, Advance string }

// The functions' timeouts. Rules about calls that may still be running rest on them.
const (
	TriggerTimeout  = 30 * time.Second
	PlanTimeout     = 120 * time.Second
	ResourceTimeout = 60 * time.Second
	AdvanceTimeout  = 120 * time.Second
	SweepTimeout    = 300 * time.Second
)

// The functions' memory, in MB. It buys CPU too, a whole core at 1,769; the installation's MaxMemory caps it.
const (
	TriggerMemory  = 256
	PlanMemory     = 2048
	ResourceMemory = 1024
	AdvanceMemory  = 1024
	SweepMemory    = 1024
)

// margin covers the clocks of two services, and a request that is on its way when its caller ends.
const margin = 5 * time.Second

// visibility is how long a new resource is allowed to stay invisible in an eventually consistent service.
const visibility = 30 * time.Second

// Quiet is how long after a call of the resource function was given up it may still act, or what it made be
// unseen. QuietRun is the same for any call of a closed execution.
const (
	Quiet    = ResourceTimeout + visibility + margin
	QuietRun = max(PlanTimeout+margin, AdvanceTimeout+margin, Quiet)
)
