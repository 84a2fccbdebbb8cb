package main

import (
	"bytes"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

func TestACycleCountsWhatEachRunCauses(t *testing.T) {
	t.Parallel()
	o := &options{dir: t.TempDir(), latency: sandbox.Latency{FunctionCall: time.Millisecond}}
	s := scenario{name: "chain", yaml: chain(3), chain: true, slow: map[string]durations{"AWS::SSM::Parameter": {time.Minute, time.Second}}}
	samples, err := o.cycle(t.Context(), s, byUpload)
	require.NoError(t, err)
	require.Len(t, samples, 4)
	for i, want := range []struct {
		calls       map[string]int
		path        time.Duration
		transitions int
	}{
		// A run costs 6 transitions, a pass 5 more, and a step 2.
		{map[string]int{"ssm": 3, "cloudformation": 1}, 3*time.Minute + 3*time.Millisecond, 17},
		{map[string]int{}, 0, 6},
		{map[string]int{"ssm": 1}, time.Millisecond, 13},
		{map[string]int{"ssm": 3}, 3*time.Second + 3*time.Millisecond, 17},
	} {
		got := samples[i]
		assert.Equal(t, want.calls, got.calls, got.operation)
		assert.Equal(t, want.path, got.criticalPath, got.operation)
		assert.Equal(t, want.transitions, got.transitions, got.operation)
		assert.Equal(t, 4, got.coldStarts, "%s starts trigger, plan, resource and advance from cold", got.operation)
		assert.Empty(t, got.unserved)
		assert.Greater(t, got.dollars, float64(got.transitions)*perTransition)
	}
}

func TestEveryScenarioChangesInOnePlace(t *testing.T) {
	t.Parallel()
	for _, s := range scenarios() {
		before, err := s.template("Shop", false)
		require.NoError(t, err, s.name)
		after, err := s.template("Shop", true)
		require.NoError(t, err, s.name)
		assert.Len(t, after, len(before)+1, "%s has one 7 that becomes 14", s.name)
	}
}

func TestARunThatDidOtherWorkHasNoTime(t *testing.T) {
	t.Parallel()
	report := &events.Report{Status: events.Succeeded, Resources: []events.Resource{{Action: events.ActionUpdate}, {Action: events.ActionNone}}}
	require.NoError(t, check(oneChange, report))
	require.Error(t, check(noChange, report))
	require.Error(t, check(create, report))
	report.Status = events.RolledBack
	require.Error(t, check(oneChange, report))
}

func TestTheTableHasMediansAndRatios(t *testing.T) {
	t.Parallel()
	var samples []sample
	for _, took := range []time.Duration{9 * time.Second, time.Second, 2 * time.Second} {
		samples = append(samples, sample{deployer: byCommand, operation: create, elapsed: took, criticalPath: 500 * time.Millisecond})
	}
	samples = append(samples, sample{deployer: byPeer, operation: create, elapsed: 6 * time.Second, usage: usage{unserved: map[string]int{"sqs Purge": 2}}})
	var out bytes.Buffer
	printScenario(&out, scenario{}, samples)
	assert.Regexp(t, `create +command +2.00 +1.00-9.00 +3.00 +0.50 +4.00 `, out.String())
	assert.Contains(t, out.String(), "NOT SERVED [sqs Purge 2]")
}

func TestThePeerIsToldOfTypesAndItsStateIsCountedApart(t *testing.T) {
	t.Parallel()
	at, err := (&options{dir: t.TempDir()}).open(t.Context(), scenario{}, sandbox.Config{})
	require.NoError(t, err)
	defer at.box.Close()
	require.NoError(t, at.preparePeer(t.Context()))
	m := startMeter(at.box, nil, "")
	out, err := cloudformation.NewFromConfig(at.box.AWSConfig()).DescribeType(t.Context(), &cloudformation.DescribeTypeInput{TypeName: new("AWS::SQS::Queue")})
	require.NoError(t, err)
	assert.Contains(t, *out.Schema, `"/properties/QueueName"`)
	_, err = at.user.Get(t.Context(), at.peerBucket(), "state.json")
	require.NoError(t, err)
	assert.Equal(t, usage{calls: map[string]int{"cloudformation": 1}, own: map[string]int{"s3": 1}, unserved: map[string]int{}, dollars: perS3Read}, m.read())
}

func TestBadFlagsAreRefused(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		`there is no "wid"`: {"-scenarios", "wid"},
		"needs moto":        {"-scenarios", "vpc", "-moto", ""},
		"must be positive":  {"-runs", "0"},
		"no-such-program":   {"-scenarios", "wide-48", "-cdkd", "./no-such-program"},
	} {
		_, err := parse(args)
		assert.ErrorContains(t, err, want)
	}
}
