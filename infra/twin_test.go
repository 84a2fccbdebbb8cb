package infra

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/infra/internal/stacktest"
	"updraft/infra/sandbox"
	"updraft/statemachine"
)

var update = flag.Bool("update", false, "rewrite the access table")

func TestAccessTableIsCurrent(t *testing.T) {
	table := install(t, nil).Access()
	if *update {
		require.NoError(t, os.WriteFile("internal/stacktest/access.tsv", []byte(table), 0o600))
		return
	}
	assert.Equal(t, table, stacktest.AccessTable, "run: go test ./infra -run AccessTable -update")
}

// The two differ only in that the sandbox's bucket has no account and region in its name, and its functions no versions.
func TestSandboxIsWiredLikeTheStack(t *testing.T) {
	stack, wiring := install(t, settings{"Concurrency": "7"}), sandbox.NewWiring(account, 7)
	inSandbox := func(v any) string { return strings.ReplaceAll(fmt.Sprint(v), bucket, sandbox.Bucket) }

	require.Len(t, stack.OfType("AWS::Lambda::Function"), len(wiring.Timeouts))
	for name, timeout := range wiring.Timeouts {
		f := stack[logicalID(name, "Function")]
		assert.Equal(t, timeout.Seconds(), f.Get("Timeout"), name)
		assert.Equal(t, fmt.Sprint(wiring.Environment), inSandbox(f.Get("Environment.Variables")), name)
	}

	versions := wiring.Functions
	versions.Plan, versions.Resource, versions.Advance = versions.Plan+":1", versions.Resource+":1", versions.Advance+":1"
	assert.JSONEq(t, statemachine.Definition(versions), stack["Workflow"].Get("DefinitionString").(string))
	assert.Equal(t, sandbox.Bucket, inSandbox(stack["Workflow"].Get("StateMachineName")))

	require.Len(t, stack.OfType("AWS::Events::Rule"), len(wiring.Rules))
	for name, want := range wiring.Rules {
		assert.Equal(t, want, ruleOf(t, stack[logicalID(name, "Rule")]), name)
	}
}

// ruleOf reads a rule of the stack as the sandbox describes one.
func ruleOf(t *testing.T, r stacktest.Resource) sandbox.Rule {
	texts := func(path string) (all []string) {
		items, _ := r.Get(path).([]any)
		for _, item := range items {
			if filter, is := item.(map[string]any); is {
				item = filter["prefix"]
			}
			all = append(all, item.(string))
		}
		return all
	}
	rule := sandbox.Rule{
		Function: strings.TrimPrefix(r.Get("Targets.Arn").(string), functionPrefix),
		Source:   strings.Join(texts("EventPattern.source"), ","), DetailType: strings.Join(texts("EventPattern.detail-type"), ","),
		KeyPrefixes: texts("EventPattern.detail.object.key"), Statuses: texts("EventPattern.detail.status"),
	}
	rule.Input, _ = r.Get("Targets.Input").(string)
	if schedule, is := r.Get("ScheduleExpression").(string); is {
		var count int
		var unit string
		_, err := fmt.Sscanf(schedule, "rate(%d %s", &count, &unit)
		require.NoError(t, err)
		rule.Period = time.Duration(count) * map[string]time.Duration{"minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour}[strings.TrimRight(unit, "s)")]
	}
	return rule
}
