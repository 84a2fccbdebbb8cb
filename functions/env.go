// Package functions holds what the five Lambda functions share: their settings and their way to the world.
// Each handler is a package below it.
package functions

import (
	"cmp"
	"fmt"
	"log/slog"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"updraft/statemachine"
)

// Settings are a function's environment variables.
type Settings struct {
	Account          string // UPDRAFT_ACCOUNT
	Bucket           string // UPDRAFT_BUCKET
	StateBucket      string // UPDRAFT_STATE_BUCKET
	StateMachineARN  string // UPDRAFT_STATE_MACHINE
	ProvisioningRole string // UPDRAFT_PROVISIONING_ROLE: assumed for calls to the account; "" uses Env.Account as it is
	ReadOnlyRole     string // UPDRAFT_READ_ONLY_ROLE: assumed in its place by diff and drift runs
	TopicARN         string // UPDRAFT_TOPIC: told of failures and new drift; may be ""
	Concurrency      int    // UPDRAFT_CONCURRENCY: the most steps of one run at once; 0 is the default
	MaxMemory        int    // UPDRAFT_MAX_MEMORY: the most MB that a function has; 0 is all that it asks for
}

// Scaled shrinks a limit on what plan holds in memory, in step with the memory that it has.
func (s Settings) Scaled(bytes int64) int64 {
	return bytes / statemachine.PlanMemory * int64(min(cmp.Or(s.MaxMemory, statemachine.PlanMemory), statemachine.PlanMemory))
}

// MemoryHint ends the message of a limit that Scaled has lowered. It is "" for one that is as usual.
func (s Settings) MemoryHint() string {
	if s.MaxMemory == 0 || s.MaxMemory >= statemachine.PlanMemory {
		return ""
	}
	return fmt.Sprintf(". The limit grows with the installation's MaxMemory, which is %d MB", s.MaxMemory)
}

// Env is all that a handler may use. Passing it in is what lets a run be simulated.
type Env struct {
	Settings Settings
	// Own reaches the installation's buckets, workflow and topic, and Account the resources being deployed.
	Own, Account aws.Config
	// Now is the clock. Sleeps use package time, which testing/synctest makes virtual.
	Now func() time.Time
	// Random returns 32 fresh hex digits.
	Random func() string
	Log    *slog.Logger
}
