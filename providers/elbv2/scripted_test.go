package elbv2_test

import (
	"fmt"
	"testing"

	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2/types"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/elbv2"
	"updraft/providers/internal/conformance"
	"updraft/providers/internal/kit"
)

// These tests script what AWS documents and moto never does.

const arn = "arn:aws:elasticloadbalancing:us-east-1:123456789012:thing/name/1"

func drive(t *testing.T, script *conformance.Script, name string) *conformance.Driver {
	t.Helper()
	return script.Account().Drive(t, elbv2.Types(), "AWS::ElasticLoadBalancingV2::"+name)
}

// update is a rollback's, which resets all that was removed.
func update(t *testing.T, d *conformance.Driver, before, after string) providers.Result {
	t.Helper()
	prior := &providers.Record{PhysicalID: arn, Properties: conformance.Properties(t, before)}
	req := d.Request(providers.Update, conformance.Properties(t, after), prior)
	req.Restoring = true
	return d.Apply(req)
}

func TestADeployKeepsARemovedHealthCheckAndPolicy(t *testing.T) {
	script := conformance.NewScript(t).Reply(&elb.ModifyTargetGroupOutput{}, &elb.ModifyListenerOutput{})
	deploy := func(name, before, after string) []string {
		d, prior := drive(t, script, name), &providers.Record{PhysicalID: arn, Properties: conformance.Properties(t, before)}
		return d.Apply(d.Request(providers.Update, conformance.Properties(t, after), prior)).Warnings
	}
	assert.Len(t, deploy("TargetGroup", `{"Protocol":"HTTP","HealthCheckPath":"/up","HealthCheckPort":"81"}`, `{"Protocol":"HTTP"}`), 1)
	assert.Equal(t, &elb.ModifyTargetGroupInput{TargetGroupArn: new(arn), HealthCheckPort: new("traffic-port")}, conformance.Sent[elb.ModifyTargetGroupInput](script)[0])

	const listener = `{"LoadBalancerArn":"b","DefaultActions":[{"Type":"forward"}],"Certificates":[{"CertificateArn":"c"}],%s}`
	assert.Len(t, deploy("Listener", fmt.Sprintf(listener, `"Protocol":"HTTPS","SslPolicy":"strict"`), fmt.Sprintf(listener, `"Protocol":"TLS"`)), 1)
	assert.Nil(t, conformance.Sent[elb.ModifyListenerInput](script)[0].SslPolicy)
}

func TestATargetGroupIsSentNoEmptyAttribute(t *testing.T) {
	script := conformance.NewScript(t).Reply(&elb.ModifyTargetGroupAttributesOutput{})
	update(t, drive(t, script, "TargetGroup"), `{"Protocol":"HTTP","TargetGroupAttributes":[
		{"Key":"stickiness.type","Value":"app_cookie"},{"Key":"stickiness.app_cookie.cookie_name","Value":"cart"}]}`, `{"Protocol":"HTTP"}`)
	sent := conformance.Sent[elb.ModifyTargetGroupAttributesInput](script)[0].Attributes
	assert.Equal(t, map[string]string{"stickiness.type": "lb_cookie"}, kit.To[map[string]string](sent))
}

func TestBalancerIsWaitedForLast(t *testing.T) {
	in := func(state types.LoadBalancerStateEnum) []types.LoadBalancer {
		return []types.LoadBalancer{{LoadBalancerArn: new(arn), State: &types.LoadBalancerState{Code: state, Reason: new("no room")}}}
	}
	created, modified := &elb.CreateLoadBalancerOutput{LoadBalancers: in("provisioning")}, &elb.ModifyLoadBalancerAttributesOutput{}
	seen := func(state types.LoadBalancerStateEnum) any {
		return &elb.DescribeLoadBalancersOutput{LoadBalancers: in(state)}
	}
	for name, c := range map[string]struct {
		mode             providers.WaitMode
		timeout, failure string
		replies          []any
	}{
		"by default":                {timeout: "30", replies: []any{created, modified, seen("provisioning"), seen("active")}},
		"no-wait":                   {mode: providers.NoWait, timeout: "30", replies: []any{created, modified}},
		"a default is not set anew": {mode: providers.NoWait, timeout: "60", replies: []any{created}},
		"failed":                    {timeout: "60", failure: "no room", replies: []any{created, seen("failed")}},
	} {
		t.Run(name, func(t *testing.T) {
			d := drive(t, conformance.NewScript(t).Reply(c.replies...), "LoadBalancer")
			req := d.Request(providers.Create, conformance.Properties(t,
				`{"Subnets":["s"],"LoadBalancerAttributes":[{"Key":"idle_timeout.timeout_seconds","Value":`+c.timeout+`}]}`), nil)
			req.Wait = c.mode
			result, err := d.Do(req)
			assert.Equal(t, arn, result.PhysicalID)
			if c.failure == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.failure)
			}
		})
	}
}

func TestRemovedAttributeIsResetOrWarnedOf(t *testing.T) {
	script := conformance.NewScript(t).Reply(&elb.ModifyTargetGroupAttributesOutput{})
	const group = `{"Protocol":"TCP","TargetType":"ip","TargetGroupAttributes":[%s]}`
	result := update(t, drive(t, script, "TargetGroup"),
		fmt.Sprintf(group, `{"Key":"preserve_client_ip.enabled","Value":true},{"Key":"brand.new","Value":1}`), fmt.Sprintf(group, ""))
	sent := conformance.Sent[elb.ModifyTargetGroupAttributesInput](script)[0].Attributes
	assert.Equal(t, map[string]string{"preserve_client_ip.enabled": "false"}, kit.To[map[string]string](sent))
	require.Len(t, result.Warnings, 1)
	assert.Contains(t, result.Warnings[0], "brand.new")
}

func TestRemovedTimeoutStaysBelowTheInterval(t *testing.T) {
	script := conformance.NewScript(t).Reply(&elb.ModifyTargetGroupOutput{})
	update(t, drive(t, script, "TargetGroup"),
		`{"Protocol":"TCP","HealthCheckIntervalSeconds":6,"HealthCheckTimeoutSeconds":2,"HealthCheckProtocol":"HTTP","HealthCheckPath":"/up"}`,
		`{"Protocol":"TCP","HealthCheckIntervalSeconds":6}`)
	assert.Equal(t, &elb.ModifyTargetGroupInput{
		TargetGroupArn: new(arn), HealthCheckProtocol: "TCP", HealthCheckIntervalSeconds: new(int32(6)), HealthCheckTimeoutSeconds: new(int32(5)),
	}, conformance.Sent[elb.ModifyTargetGroupInput](script)[0])
}

func TestFunctionTargetGoesBeforeItsSuccessor(t *testing.T) {
	script := conformance.NewScript(t).Reply(&elb.DeregisterTargetsOutput{}, &elb.RegisterTargetsOutput{})
	update(t, drive(t, script, "TargetGroup"), `{"TargetType":"lambda","Targets":[{"Id":"old"}]}`, `{"TargetType":"lambda","Targets":[{"Id":"new"}]}`)
	assert.Equal(t, "old", *conformance.Sent[elb.DeregisterTargetsInput](script)[0].Targets[0].Id)
}

func TestListenerResets(t *testing.T) {
	const listener = `{"LoadBalancerArn":"b","Port":1,"DefaultActions":[{"Type":"forward","TargetGroupArn":"g"}],%s}`
	const secure = `"Protocol":"TLS","Certificates":[{"CertificateArn":"c"}]`
	before := fmt.Sprintf(listener, secure+`,"SslPolicy":"strict","AlpnPolicy":["HTTP2Only"]`)
	script := conformance.NewScript(t).Reply(&elb.ModifyListenerOutput{}, &elb.ModifyListenerOutput{})
	d := drive(t, script, "Listener")
	update(t, d, before, fmt.Sprintf(listener, secure))
	update(t, d, before, fmt.Sprintf(listener, `"Protocol":"TCP"`))
	sent := conformance.Sent[elb.ModifyListenerInput](script)
	assert.Equal(t, "ELBSecurityPolicy-2016-08", *sent[0].SslPolicy)
	assert.Equal(t, []string{"None"}, sent[0].AlpnPolicy)
	assert.Nil(t, sent[1].SslPolicy)
	assert.Nil(t, sent[1].Certificates)
	assert.Nil(t, sent[1].AlpnPolicy)
}

func TestTakeOverRefusesAnotherPort(t *testing.T) {
	groups := &elb.DescribeTargetGroupsOutput{TargetGroups: []types.TargetGroup{{TargetGroupArn: new(arn), Port: new(int32(80))}}}
	tags := &elb.DescribeTagsOutput{TagDescriptions: []types.TagDescription{{}}}
	d := drive(t, conformance.NewScript(t).Reply(groups, tags, groups, &elb.DescribeTargetGroupAttributesOutput{}, tags), "TargetGroup")
	req := d.Request(providers.Create, conformance.Properties(t, `{"Name":"name","Port":81}`), nil)
	req.Held = []string{arn}
	_, err := d.Do(req)
	assert.Equal(t, providers.AlreadyExists, providers.ClassOf(err))
	assert.ErrorContains(t, err, "whose Port differs")
}

func TestResetsFollowTheProtocol(t *testing.T) {
	script := conformance.NewScript(t).Reply(&elb.ModifyTargetGroupOutput{})
	update(t, drive(t, script, "TargetGroup"), `{"Protocol":"HTTPS","HealthCheckProtocol":"HTTP"}`, `{"Protocol":"HTTPS"}`)
	assert.Equal(t, types.ProtocolEnumHttps, conformance.Sent[elb.ModifyTargetGroupInput](script)[0].HealthCheckProtocol)

	for _, c := range []struct{ protocol, key, standard string }{
		{"UDP", "deregistration_delay.connection_termination.enabled", "true"},
		{"TCP", "deregistration_delay.connection_termination.enabled", "false"},
		{"GENEVE", "stickiness.type", "source_ip_dest_ip_proto"},
	} {
		script := conformance.NewScript(t).Reply(&elb.ModifyTargetGroupAttributesOutput{})
		update(t, drive(t, script, "TargetGroup"),
			fmt.Sprintf(`{"Protocol":%q,"TargetGroupAttributes":[{"Key":%q,"Value":"x"}]}`, c.protocol, c.key), fmt.Sprintf(`{"Protocol":%q}`, c.protocol))
		sent := conformance.Sent[elb.ModifyTargetGroupAttributesInput](script)[0].Attributes
		assert.Equal(t, map[string]string{c.key: c.standard}, kit.To[map[string]string](sent), c.protocol)
	}
}

func TestWhatIsTooNewToBeSeenIsWaitedFor(t *testing.T) {
	script := conformance.NewScript(t).
		Refuse("CreateTargetGroup", "ValidationError", "The VPC ID 'vpc-1' is not found").
		Reply(&elb.CreateTargetGroupOutput{TargetGroups: []types.TargetGroup{{TargetGroupArn: new(arn)}}}).
		Refuse("RegisterTargets", "AccessDenied", "elasticloadbalancing principal does not have permission to invoke f from target group g").
		Reply(&elb.RegisterTargetsOutput{})
	d := drive(t, script, "TargetGroup")
	_, err := d.Do(d.Request(providers.Create, conformance.Properties(t, `{"Targets":[{"Id":"f"}]}`), nil))
	require.NoError(t, err)

	script.Refuse("ModifyLoadBalancerAttributes", "InvalidConfigurationRequest", "Access Denied for bucket: b. Please check S3bucket permission").
		Reply(&elb.ModifyLoadBalancerAttributesOutput{})
	update(t, drive(t, script, "LoadBalancer"), `{"Subnets":["s"]}`, `{"Subnets":["s"],"LoadBalancerAttributes":[{"Key":"access_logs.s3.bucket","Value":"b"}]}`)

	script.Refuse("CreateTargetGroup", "ValidationError", "A port must be specified")
	_, err = d.Do(d.Request(providers.Create, providers.Properties{}, nil))
	assert.Equal(t, providers.Terminal, providers.ClassOf(err))
}
