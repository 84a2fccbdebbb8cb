package e2e

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"updraft/events"
)

// revision is one upload in a resource's life. Each property is one key, with a value that is a number or JSON.
type revision struct{ properties, options []string }

func drawRevisions(typeName string, choices [][]string) *rapid.Generator[[]revision] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) revision {
		var prefer []string
		next := revision{options: []string{"replace=true", "force-stateful-recreation=true"}}
		for _, spellings := range choices {
			if rapid.Bool().Draw(t, "set") {
				property := rapid.SampledFrom(spellings).Draw(t, "property")
				next.properties = append(next.properties, property)
				if key, _, _ := strings.Cut(property, ":"); rapid.Bool().Draw(t, "prefer") {
					prefer = append(prefer, typeName+":"+key)
				}
			}
		}
		if len(prefer) > 0 {
			next.options = append(next.options, "prefer-sdk-route="+strings.Join(prefer, ","))
		}
		if rapid.IntRange(0, 3).Draw(t, "pin") == 3 {
			next.options = append(next.options, "pin-cc-api=It")
		}
		return next
	}), 4, 4)
}

// The same two properties hold for thousands of cases in engine/route. Here the account is the judge.
func TestRandomRevisionsTakeTheDiffsRouteAndLoseNoKeySilently(t *testing.T) {
	t.Parallel()
	novelty := []string{"Novelty: 1", "Novelty: 2"}
	for seed := range 9 {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			r := newRouted(t)
			kind := []struct {
				typeName string
				template func(...string) string
				choices  [][]string
			}{
				{"AWS::SQS::Queue", r.queue, [][]string{novelty, {"DelaySeconds: 1", "DelaySeconds: 2"}, {`Arn: "bogus"`}}},
				{"AWS::SNS::Topic", r.topic, [][]string{novelty, {`DisplayName: "a"`, `DisplayName: "b"`}, {`TopicArn: "bogus"`}}},
				{"AWS::Lambda::Function", r.function, [][]string{novelty, {"Timeout: 5", "Timeout: 6"},
					{`FunctionScalingConfig: {"MaxExecutionEnvironments": 5}`}, {`TenancyConfig: {"TenantIsolationMode": "PER_TENANT"}`}}},
			}[seed%3]
			for _, next := range drawRevisions(kind.typeName, kind.choices).Example(seed) {
				t.Log(next)
				body := kind.template(slices.Clone(next.properties)...)
				planned := r.diff(body, next.options...).ok().row("It")
				run := r.deploy(body, next.options...).ok()
				assert.Equal(t, planned.Action, run.row("It").Action)
				assert.Equal(t, planned.ProvisionedBy, r.record("It").ProvisionedBy)
				r.requireSentOrNamed(run, next.properties)
			}
		})
	}
}

func (r *routed) requireSentOrNamed(run result, properties []string) {
	live := r.live()
	for _, property := range properties {
		key, text, _ := strings.Cut(property, ": ")
		var want any
		require.NoError(r.t, json.Unmarshal([]byte(text), &want))
		named := slices.ContainsFunc(run.Warnings, func(w events.Problem) bool {
			return strings.HasPrefix(w.Message, key+" is ") && strings.Contains(strings.ToLower(w.Message), "not sent")
		})
		require.NotEqual(r.t, named, assert.ObjectsAreEqual(want, live[key]), "%s, which the account has as %v, in:\n%s", property, live[key], run.Text())
	}
}
