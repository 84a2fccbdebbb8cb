package e2e

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	elb "github.com/aws/aws-sdk-go-v2/service/elasticloadbalancingv2"
	"github.com/aws/aws-sdk-go-v2/service/scheduler"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
)

// schedule is a schedule in a custom group, where Cloud Control cannot reach it.
func (r *routed) schedule(group string, properties ...string) string {
	_, err := scheduler.NewFromConfig(r.cfg).CreateScheduleGroup(r.t.Context(), &scheduler.CreateScheduleGroupInput{Name: aws.String(r.name + group)})
	if err != nil {
		require.ErrorContains(r.t, err, "Conflict")
	}
	return r.it("AWS::Scheduler::Schedule", append(properties, `Name: "{name}"`, `GroupName: "{name}`+group+`"`, "ScheduleExpression: rate(1 day)",
		`FlexibleTimeWindow: {Mode: "OFF"}`, `Target: {Arn: "arn:aws:sqs:us-east-1:000000000000:jobs", RoleArn: "arn:aws:iam::000000000000:role/clock"}`)...)
}

func (r *routed) liveSchedule(group string) (*scheduler.GetScheduleOutput, error) {
	return scheduler.NewFromConfig(r.cfg).GetSchedule(r.t.Context(), &scheduler.GetScheduleInput{Name: &r.name, GroupName: aws.String(r.name + group)})
}

func TestR7AScheduleNeverGoesToCloudControl(t *testing.T) {
	r := newRouted(t)
	run := r.deploy(r.schedule("a", "Novelty: 1"))
	r.via(run, events.ActionCreate, events.SDK)
	r.warning(run, "UNROUTABLE_PROPERTY")
	r.refuses("RECREATE_ROUTE_UNAVAILABLE", r.schedule("a"), "recreate-via-cc-api=It", "yes=true")

	r.via(r.deploy(r.schedule("b", "Novelty: 1")), events.ActionReplace, events.SDK)
	_, err := r.liveSchedule("b")
	require.NoError(t, err)
	_, err = r.liveSchedule("a")
	assert.ErrorContains(t, err, "NotFound")
}

func TestR9AScheduleLeavesCloudControlInPlaceEvenUnchangedOrPinned(t *testing.T) {
	r := newRouted(t)
	r.via(r.deploy(r.schedule("a")), events.ActionCreate, events.SDK)
	id := r.id()

	r.rewrite(events.CloudControl)
	assert.Contains(t, r.diff(r.schedule("a")).ok().Text(), "[~] It  AWS::Scheduler::Schedule  [returning to SDK provider]")
	r.via(r.deploy(r.schedule("a")), events.ActionUpdate, events.SDK)

	r.rewrite(events.CloudControl)
	run := r.deploy(r.schedule("a", "Description: nightly"), "pin-cc-api=It")
	r.via(run, events.ActionUpdate, events.SDK)
	assert.NotContains(t, run.problem(run.Notes, "RETURNING_TO_SDK").Message, "pin-cc-api")
	assert.Equal(t, id, r.id())
	live, err := r.liveSchedule("a")
	require.NoError(t, err)
	assert.Equal(t, "nightly", aws.ToString(live.Description))

	r.rewrite(events.CloudControl)
	r.destroy().ok()
	assert.NotContains(t, r.sent(), "cloudcontrolapi ")
	_, err = r.liveSchedule("a")
	assert.ErrorContains(t, err, "NotFound")
}

func TestR10AListenerGoesToCloudControlAndBackInPlace(t *testing.T) {
	r := newRouted(t)
	client := elb.NewFromConfig(r.cfg)
	balancer, err := client.CreateLoadBalancer(t.Context(), &elb.CreateLoadBalancerInput{Name: &r.name, Subnets: []string{"subnet-a", "subnet-b"}})
	require.NoError(t, err)
	group, err := client.CreateTargetGroup(t.Context(), &elb.CreateTargetGroupInput{Name: &r.name, Protocol: "HTTP", Port: aws.Int32(80), VpcId: aws.String("vpc-a")})
	require.NoError(t, err)
	listener := func(properties ...string) string {
		return r.it("AWS::ElasticLoadBalancingV2::Listener", append(properties, `LoadBalancerArn: "`+*balancer.LoadBalancers[0].LoadBalancerArn+`"`,
			"Protocol: HTTP", `DefaultActions: [{Type: forward, TargetGroupArn: "`+*group.TargetGroups[0].TargetGroupArn+`"}]`)...)
	}
	r.via(r.deploy(listener("Port: 80")), events.ActionCreate, events.SDK)
	id := r.id()
	r.via(r.deploy(listener("Port: 80", "Novelty: 1")), events.ActionUpdate, events.CloudControl)
	r.via(r.deploy(listener("Port: 80")), events.ActionUpdate, events.CloudControl)
	r.via(r.deploy(listener("Port: 81"), "pin-cc-api=It"), events.ActionUpdate, events.CloudControl)
	r.via(r.deploy(listener("Port: 82")), events.ActionUpdate, events.SDK)

	assert.Equal(t, id, r.id())
	live, err := client.DescribeListeners(t.Context(), &elb.DescribeListenersInput{LoadBalancerArn: balancer.LoadBalancers[0].LoadBalancerArn})
	require.NoError(t, err)
	require.Len(t, live.Listeners, 1)
	assert.Equal(t, id, aws.ToString(live.Listeners[0].ListenerArn))
	assert.EqualValues(t, 82, aws.ToInt32(live.Listeners[0].Port))
}
