package sandbox

import (
	"strconv"
	"time"

	"updraft/events"
	"updraft/functions"
	"updraft/statemachine"
)

// The installation's functions. With Outside, they are the callers of a Call.
const (
	Trigger  = "trigger"
	Plan     = "plan"
	Resource = "resource"
	Advance  = "advance"
	Sweep    = "sweep"
	Outside  = "outside"
)

// The installation's rules.
const (
	UploadsRule  = "uploads"
	DeadRunsRule = "dead-runs"
	SettleRule   = "settle"
	DriftRule    = "drift"
)

// The roles that the functions assume for calls to the account.
const (
	ProvisioningRole = "provisioning"
	ReadOnlyRole     = "read-only"
)

// Wiring is how the installation is put together. The sandbox runs from it, and a test holds it against the
// CDK stack.
type Wiring struct {
	// Timeouts has every function, by name.
	Timeouts map[string]time.Duration
	// Settings are what each function gets, and Environment the same as variables.
	Settings    functions.Settings
	Environment map[string]string
	// Functions are the arguments of the workflow's definition.
	Functions statemachine.Functions
	// Rules are keyed by name.
	Rules map[string]Rule
}

// Rule is an EventBridge rule: a pattern, or a schedule with its input.
type Rule struct {
	Function           string
	Source, DetailType string
	// KeyPrefixes select objects of the upload bucket, and Statuses executions of the workflow.
	KeyPrefixes, Statuses []string
	Period                time.Duration
	Input                 string
}

// NewWiring returns the wiring for an account id and the installation's concurrency setting.
func NewWiring(account string, concurrency int) Wiring {
	s := functions.Settings{
		Account: account, Bucket: Bucket, StateBucket: StateBucket, Concurrency: concurrency, MaxMemory: statemachine.PlanMemory,
		StateMachineARN:  arn("states", account, "stateMachine:"+Bucket),
		TopicARN:         arn("sns", account, Bucket+"-alerts"),
		ProvisioningRole: roleARN(account, ProvisioningRole),
		ReadOnlyRole:     roleARN(account, ReadOnlyRole),
	}
	var prefixes []string
	for _, action := range events.Actions() {
		prefixes = append(prefixes, string(action)+"/")
	}
	return Wiring{
		Timeouts: map[string]time.Duration{
			Trigger: statemachine.TriggerTimeout, Plan: statemachine.PlanTimeout, Resource: statemachine.ResourceTimeout,
			Advance: statemachine.AdvanceTimeout, Sweep: statemachine.SweepTimeout,
		},
		Settings: s,
		Environment: map[string]string{
			"UPDRAFT_ACCOUNT": s.Account, "UPDRAFT_BUCKET": s.Bucket, "UPDRAFT_STATE_BUCKET": s.StateBucket,
			"UPDRAFT_STATE_MACHINE": s.StateMachineARN, "UPDRAFT_TOPIC": s.TopicARN,
			"UPDRAFT_PROVISIONING_ROLE": s.ProvisioningRole, "UPDRAFT_READ_ONLY_ROLE": s.ReadOnlyRole,
			"UPDRAFT_CONCURRENCY": strconv.Itoa(s.Concurrency), "UPDRAFT_MAX_MEMORY": strconv.Itoa(s.MaxMemory),
		},
		Functions: statemachine.Functions{
			Partition: "aws", Plan: functionARN(account, Plan), Resource: functionARN(account, Resource), Advance: functionARN(account, Advance),
		},
		Rules: map[string]Rule{
			UploadsRule: {Function: Trigger, Source: events.S3Source, DetailType: events.ObjectCreatedType, KeyPrefixes: prefixes},
			DeadRunsRule: {Function: Sweep, Source: events.StatesSource, DetailType: events.ExecutionStatusChangeType,
				Statuses: []string{"FAILED", "TIMED_OUT", "ABORTED"}},
			SettleRule: {Function: Sweep, Period: 5 * time.Minute, Input: `{"task":"` + events.SettleTask + `"}`},
			DriftRule:  {Function: Sweep, Period: 24 * time.Hour, Input: `{"task":"` + events.DriftTask + `"}`},
		},
	}
}

func arn(service, account, resource string) string {
	return "arn:aws:" + service + ":" + Region + ":" + account + ":" + resource
}

func functionName(function string) string { return Bucket + "-" + function }

func functionARN(account, function string) string {
	return arn("lambda", account, "function:"+functionName(function))
}

func roleARN(account, role string) string {
	return "arn:aws:iam::" + account + ":role/" + Bucket + "-" + Region + "-" + role
}
