package main

import (
	"bytes"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/state"
	"updraft/events"
	"updraft/infra/internal/behaviour"
	"updraft/infra/sandbox"
)

// sampled runs one cycle on virtual time.
func sampled(t *testing.T, s scenario, args ...string) []sample {
	o, err := parse(append(args, "-runs", "1", "-scenarios", "wide-48"))
	require.NoError(t, err)
	o.t, o.dir = t, t.TempDir()
	samples, err := o.sampleVirtually(t.Context(), s)
	require.NoError(t, err)
	require.NoError(t, group(samples).failure())
	require.Len(t, samples, len(s.operations()))
	return samples
}

func TestACycleCountsWhatEachRunCauses(t *testing.T) {
	t.Parallel()
	const call = 200 * time.Millisecond
	samples := sampled(t, scenario{yaml: chain(3), chain: true, updates: true})
	calls := []int{3, 0, 2, 6} // an update or a delete reads the owner's tag first
	for i, want := range []limit{{3 * call, "path", 3}, {}, {call, "path", 1}, {3 * call, "path", 3}} {
		got := samples[i]
		assert.Equal(t, want, got.limit, got.operation)
		assert.Equal(t, calls[i], got.calls["ssm"], got.operation)
		assert.Greater(t, got.elapsed, want.time, got.operation)
		assert.Greater(t, got.transitions, 2*want.hops, got.operation)
		assert.GreaterOrEqual(t, got.coldStarts, 4, "%s starts trigger, plan, resource and advance from cold", got.operation)
		assert.Empty(t, got.unserved)
		assert.Greater(t, got.dollars, float64(got.transitions)*perTransition)
	}
}

func TestStacksAtOnceShareARate(t *testing.T) {
	t.Parallel()
	created := sampled(t, scenario{stacks: 3, yaml: repeat(3, `{Type: AWS::SSM::Parameter, Properties: {Type: String, Value: a}}`)}, "--harsh", "--model", "slow")[0]
	assert.Equal(t, limit{2 * time.Second, "ssm PutParameter", 1}, created.limit, "9 calls, of which 3 are the burst")
	assert.Positive(t, created.throttled)
	assert.Equal(t, 9, created.calls["ssm"]-created.throttled)
}

func TestTheLimitIsThePathOrTheFullestRate(t *testing.T) {
	t.Parallel()
	const ms = time.Millisecond
	type resource struct {
		count         int
		name, ofType  string
		needs         []string
		provisionedBy events.Route
	}
	role, api := resource{1, "Role", roleType, nil, ""}, resource{1, "Api", restAPIType, nil, ""}
	for reason, c := range map[string]struct {
		resources []resource
		action    events.ResourceAction
		want      limit
	}{
		"a table takes 7 s":           {[]resource{{8, "Table", "AWS::DynamoDB::Table", nil, ""}}, events.ActionCreate, limit{7200 * ms, "path", 1}},
		"nobody waits for a queue":    {[]resource{{8, "Queue", "AWS::SQS::Queue", nil, ""}}, events.ActionDelete, limit{200 * ms, "path", 1}},
		"20 at once, then 3 a second": {[]resource{{80, "Word", "AWS::SSM::Parameter", nil, ""}}, events.ActionCreate, limit{20 * time.Second, "ssm PutParameter", 1}},
		"a handler has its own time":  {[]resource{{1, "Queue", "AWS::SQS::Queue", nil, events.CloudControl}}, events.ActionCreate, limit{63250 * ms, "path", 1}},
		"a new role is late":          {[]resource{role, {1, "Code", "AWS::Lambda::Function", []string{"Role0"}, ""}}, events.ActionCreate, limit{9200 * ms, "path", 2}},
		"but not for a delete":        {[]resource{role, {1, "Code", "AWS::Lambda::Function", []string{"Role0"}, ""}}, events.ActionDelete, limit{400 * ms, "path", 2}},
		"an API takes turns":          {[]resource{api, {40, "Get", "AWS::ApiGateway::Method", []string{"Api0"}, ""}}, events.ActionCreate, limit{16 * time.Second, "turns on Api0", 2}},
	} {
		report, records := &events.Report{}, map[string]*state.Record{}
		for _, r := range c.resources {
			for i := range r.count {
				address := fmt.Sprint(r.name, i)
				report.Resources = append(report.Resources, events.Resource{LogicalID: address, Type: r.ofType, Action: c.action, ProvisionedBy: r.provisionedBy})
				records[address] = &state.Record{}
				records[address].Needs = r.needs
			}
		}
		p := physics{sandbox.Typical.Latency(), behaviour.Typical()}
		changes, err := p.changes(report, records)
		require.NoError(t, err)
		assert.Equal(t, c.want, p.limit(changes, 1), reason)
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

func TestTheTableHasMediansAndVerdicts(t *testing.T) {
	t.Parallel()
	var samples []sample
	for _, took := range []time.Duration{20 * time.Second, time.Second, 15 * time.Second} {
		samples = append(samples, sample{deployer: byCommand, operation: create, elapsed: took, limit: limit{10 * time.Second, "path", 1},
			usage: usage{calls: map[string]int{"ssm": 100}, throttled: 7}})
	}
	samples = append(samples, sample{deployer: byPeer, operation: create, elapsed: 30 * time.Second, usage: usage{unserved: map[string]int{"sqs Purge": 2}}},
		sample{deployer: byCommand, operation: destroy, failure: errors.New("it rolled back")})
	for model, want := range map[sandbox.Model]struct {
		row   string
		score tally
	}{
		sandbox.Typical: {`14.80 +7.0% +2.00 +3.0 +NO: time, lead, throttled `, tally{judged: 3, missed: 3, failed: 1}},
		sandbox.Slow:    {`33.10 +7.0% +2.00 +1.0 +yes `, tally{judged: 3, failed: 1}},
	} {
		var out bytes.Buffer
		var score tally
		printScenario(&out, model, scenario{lead: leads{create: 3}, slowLead: leads{create: 1}}, samples, &score)
		assert.Regexp(t, `create +command +15.00 +1.00-20.00 +10.00 +path +1 +`+want.row, out.String())
		assert.Contains(t, out.String(), "NOT SERVED [sqs Purge 2]")
		assert.Contains(t, out.String(), "FAILED: it rolled back")
		assert.Equal(t, want.score, score)
	}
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
	assert.Equal(t, usage{calls: map[string]int{"cloudformation": 1}, own: map[string]int{"s3": 1}, unserved: map[string]int{}, refused: map[string]int{}, dollars: perS3Read}, m.read())
}

func TestBadFlagsAreRefused(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		`there is no "wid"`: {"-scenarios", "wid"},
		"needs moto":        {"-scenarios", "vpc", "-moto", ""},
		"typical or slow":   {"--model", "fast"},
		"must be positive":  {"-runs", "0"},
		"no-such-program":   {"-scenarios", "wide-48", "-cdkd", "./no-such-program"},
	} {
		_, err := parse(args)
		assert.ErrorContains(t, err, want)
	}
}
