package e2e

import (
	"bytes"
	"encoding/json"
	"maps"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudcontrol"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/state"
	"updraft/events"
	"updraft/infra/sandbox"
	"updraft/schema"
)

// routed is a stack in an account where AWS has moved on since the table was made, with the calls that reach it.
// The resource that a case is about has the logical id It.
type routed struct {
	*stack
	mu    sync.Mutex
	calls []*sandbox.Call
}

// newerSchema adds the property Novelty to every type, the type AWS::Future::Widget, and handlers for a mesh.
func newerSchema(typeName string) *schema.Type {
	known := schema.Lookup(strings.Replace(typeName, "AWS::Future::Widget", "AWS::Athena::WorkGroup", 1))
	if known == nil {
		return nil
	}
	newer, root := *known, *known.Root
	root.Properties = maps.Clone(root.Properties)
	root.Properties["Novelty"] = &schema.Shape{Kind: schema.Any}
	newer.Name, newer.Root = typeName, &root
	newer.Provisionable = newer.Provisionable || typeName == "AWS::AppMesh::Mesh"
	return &newer
}

func newRouted(t *testing.T) *routed {
	parallel(t)
	r := &routed{stack: newSite(t, sandbox.Config{Schema: newerSchema}).stack("Routes")}
	r.Use(func(call *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if call.Caller != sandbox.Outside && !call.Own {
			r.mu.Lock()
			r.calls = append(r.calls, call)
			r.mu.Unlock()
		}
		return next(call)
	})
	return r
}

// it is a template of the one resource. Properties are in YAML's flow style, and more resources may be appended.
func (*routed) it(typeName string, properties ...string) string {
	return "Resources:\n  It:\n    Type: " + typeName + "\n    Properties: {" + strings.Join(properties, ", ") + "}\n"
}

func (r *routed) queue(properties ...string) string { return r.it("AWS::SQS::Queue", properties...) }
func (r *routed) topic(properties ...string) string { return r.it("AWS::SNS::Topic", properties...) }

func (r *routed) function(properties ...string) string {
	return r.it("AWS::Lambda::Function", append(properties,
		"Runtime: python3.13", "Handler: index.handler", "Code: {ZipFile: pass}", `Role: !Sub "arn:aws:iam::${AWS::AccountId}:role/worker"`)...)
}

// The standing examples of what a function's provider does not send, with their entries for prefer-sdk-route.
// The last can be set only at creation.
const (
	scalingDrop   = "FunctionScalingConfig: {MaxExecutionEnvironments: 5}"
	scalingEntry  = "AWS::Lambda::Function:FunctionScalingConfig"
	capacityDrop  = "CapacityProviderConfig: {LambdaManagedInstancesCapacityProviderConfig: {CapacityProviderArn: fleet}}"
	capacityEntry = "AWS::Lambda::Function:CapacityProviderConfig"
	tenancyDrop   = "TenancyConfig: {TenantIsolationMode: PER_TENANT}"
	tenancyEntry  = "AWS::Lambda::Function:TenancyConfig"
)

// sent returns the functions' calls to the account since the last time, a line for each.
func (r *routed) sent() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var text strings.Builder
	for _, call := range r.calls {
		text.WriteString(call.Service + " " + call.Operation + " " + string(call.Body) + "\n")
	}
	r.calls = nil
	return text.String()
}

// via checks that a run did this to It, that the report and the record agree on the route, and that no call took
// the other route. It returns the calls.
func (r *routed) via(run result, action events.ResourceAction, route events.Route) string {
	r.t.Helper()
	row, calls := run.ok().row("It"), r.sent()
	require.Equal(r.t, action, row.Action, run.Text())
	require.Equal(r.t, route, row.ProvisionedBy, run.Text())
	require.Equal(r.t, route, r.record("It").Route())
	if action == events.ActionCreate || action == events.ActionUpdate {
		require.Equal(r.t, route == events.CloudControl, strings.Contains(calls, "cloudcontrolapi "), calls)
	}
	return calls
}

// refuses checks that a deploy is refused with the code and touches nothing, and returns the message.
func (r *routed) refuses(code, body string, options ...string) string {
	r.t.Helper()
	changes, before := r.changes(), r.state()
	run := r.deploy(body, options...).is(events.Refused)
	assert.Equal(r.t, changes, r.changes(), "a refusal touches nothing")
	assert.Equal(r.t, before, r.state())
	r.sent()
	return run.problem(run.Errors, code).Message
}

func (*routed) warning(run result, code string) string {
	run.t.Helper()
	return run.problem(run.Warnings, code).Message
}

func (r *routed) id() string { return r.record("It").PhysicalID }

// describe reads a resource from the account, through Cloud Control.
func (r *routed) describe(typeName, id string) (properties map[string]any, err error) {
	out, err := cloudcontrol.NewFromConfig(r.cfg).GetResource(r.t.Context(), &cloudcontrol.GetResourceInput{TypeName: &typeName, Identifier: &id})
	if err != nil {
		return nil, err
	}
	return properties, json.Unmarshal([]byte(aws.ToString(out.ResourceDescription.Properties)), &properties)
}

// live is It as the account has it.
func (r *routed) live() map[string]any {
	r.t.Helper()
	record := r.record("It")
	properties, err := r.describe(record.Type, record.PhysicalID)
	require.NoError(r.t, err)
	return properties
}

// rewrite changes the recorded route of It, as an earlier release might have left it.
func (r *routed) rewrite(route events.Route) {
	r.t.Helper()
	current := r.state()
	current.Resources["It"].ProvisionedBy = route
	body, err := json.Marshal(current)
	require.NoError(r.t, err)
	_, err = r.user.S3.PutObject(r.t.Context(), &s3.PutObjectInput{Bucket: aws.String(sandbox.StateBucket), Key: aws.String(state.Key(r.Name)), Body: bytes.NewReader(body)})
	require.NoError(r.t, err)
}

// topicOnCloudControl leaves a topic that its SDK provider covers, recorded on Cloud Control.
func (r *routed) topicOnCloudControl(properties ...string) {
	r.t.Helper()
	r.via(r.deploy(r.topic(append(properties, "Novelty: 1")...)), events.ActionCreate, events.CloudControl)
	r.via(r.deploy(r.topic(properties...)), events.ActionUpdate, events.CloudControl)
}

// failing is a resource to append, which Cloud Control rejects once It is done.
func (*routed) failing() string {
	return "  Last:\n    Type: AWS::Athena::WorkGroup\n    DependsOn: It\n    Properties: {Name: last, Bogus: 1}\n"
}
