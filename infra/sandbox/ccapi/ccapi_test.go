package ccapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/providers"
	"updraft/providers/coverage"
	"updraft/schema"
)

const (
	queue    = "AWS::SQS::Queue"
	logGroup = "AWS::Logs::LogGroup"
)

type client struct {
	*testing.T
	*Server
}

func withClient(t *testing.T, cfg Config, test func(c client)) {
	cfg.Scope = providers.Scope{Partition: "aws", Region: "us-east-1", Account: "111122223333", URLSuffix: "amazonaws.com"}
	cfg.Duration = func(string, providers.Op) time.Duration { return time.Second }
	synctest.Test(t, func(t *testing.T) { test(client{t, New(cfg)}) })
}

func (c client) do(operation string, in input) object {
	r := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(encode(in)))
	r.Header.Set("X-Amz-Target", "CloudApiService."+operation)
	w := httptest.NewRecorder()
	c.ServeHTTP(w, r)
	out, err := parseObject(w.Body.String())
	require.NoError(c, err)
	return out
}

// run returns an operation's last event.
func (c client) run(operation string, in input) object {
	accepted := c.do(operation, in)
	require.Equal(c, inProgress, textAt(accepted, "ProgressEvent.OperationStatus"), accepted)
	time.Sleep(time.Minute)
	return c.do("GetResourceRequestStatus", input{RequestToken: textAt(accepted, "ProgressEvent.RequestToken")})["ProgressEvent"].(object)
}

func (c client) create(typeName, state string) string {
	event := c.run("CreateResource", input{TypeName: typeName, DesiredState: state})
	require.Equal(c, "SUCCESS", event["OperationStatus"], event)
	return textAt(event, "Identifier")
}

func (c client) get(typeName, id string) string {
	out := c.do("GetResource", input{TypeName: typeName, Identifier: id})
	return textAt(out, "ResourceDescription.Properties") + textAt(out, "__type")
}

func TestRefusals(t *testing.T) {
	withClient(t, Config{}, func(c client) {
		for want, in := range map[string]input{
			"extraneous key [Typo]":              {TypeName: queue, DesiredState: `{"Typo":1}`},
			"expected type: Integer, found: Str": {TypeName: queue, DesiredState: `{"DelaySeconds":"5"}`},
			"expected type: String, found: Bool": {TypeName: queue, DesiredState: `{"QueueName":true}`},
			"found: Null":                        {TypeName: queue, DesiredState: `{"QueueName":null}`},
			"#/Tags/0: required key [Value]":     {TypeName: queue, DesiredState: `{"Tags":[{"Key":"a"}]}`},
			"not a JSON object":                  {TypeName: queue, DesiredState: `[]`},
			"clientToken":                        {TypeName: queue, DesiredState: `{}`, ClientToken: "a_b"},
			"TypeNotFoundException":              {TypeName: "AWS::No::Such"},
			"UnsupportedActionException":         {TypeName: "AWS::CloudFormation::WaitConditionHandle"},
		} {
			assert.Contains(c, encode(c.do("CreateResource", in)), want)
		}
		id := c.create(logGroup, `{}`)
		for patch, want := range map[string]string{
			`[]`: "at least one",
			`[{"op":"add","path":"/LogGroupName","value":"` + id + `"}]`: "NotUpdatableException",
			`[{"op":"move","from":"/LogGroupName","path":"/KmsKeyId"}]`:  "NotUpdatableException",
			`[{"op":"add","path":"/Arn","value":"a"}]`:                   "readOnlyProperties",
			`[{"op":"replace","path":"/KmsKeyId","value":"a"}]`:          "noSuchPath",
			`[{"op":"remove","path":"/KmsKeyId"}]`:                       "noSuchPath",
			`[{"op":"add","path":"/Typo","value":1}]`:                    "extraneous key",
		} {
			assert.Contains(c, encode(c.do("UpdateResource", input{TypeName: logGroup, Identifier: id, PatchDocument: patch})), want, patch)
		}
		taken := c.run("CreateResource", input{TypeName: logGroup, DesiredState: `{"LogGroupName":"` + id + `"}`})
		assert.Subset(c, taken, object{"ErrorCode": "AlreadyExists", "Identifier": id})
		assert.Equal(c, "NotFound", c.run("DeleteResource", input{TypeName: logGroup, Identifier: "none"})["ErrorCode"])
	})
}

func TestTokens(t *testing.T) {
	withClient(t, Config{}, func(c client) {
		in := input{TypeName: queue, DesiredState: `{}`, ClientToken: "one"}
		first := c.run("CreateResource", in)
		token, id := textAt(first, "RequestToken"), textAt(first, "Identifier")
		assert.Equal(c, first, c.do("CreateResource", in)["ProgressEvent"])
		conflict := c.do("CreateResource", input{TypeName: queue, DesiredState: `{ }`, ClientToken: "one"})
		assert.Equal(c, "ClientTokenConflictException", conflict["__type"])
		assert.True(c, strings.HasSuffix(textAt(conflict, "Message"), token))

		deleting := c.do("DeleteResource", input{TypeName: queue, Identifier: id})
		assert.Equal(c, "ConcurrentOperationException", c.do("DeleteResource", input{TypeName: queue, Identifier: id})["__type"])
		c.do("CancelResourceRequest", input{RequestToken: textAt(deleting, "ProgressEvent.RequestToken")})

		time.Sleep(clientTokenLife)
		assert.NotEqual(c, id, c.run("CreateResource", in)["Identifier"])
		assert.Len(c, c.do("ListResources", input{TypeName: queue})["ResourceDescriptions"], 2)
		assert.Len(c, c.do("ListResourceRequests", input{})["ResourceRequestStatusSummaries"], 3)
		time.Sleep(requestLife)
		assert.Equal(c, "RequestTokenNotFoundException", c.do("GetResourceRequestStatus", input{RequestToken: token})["__type"])
	})
}

func TestWriteOnlyValuesAreHiddenAndThenLost(t *testing.T) {
	withClient(t, Config{}, func(c client) {
		const key = "AWS::KMS::Key"
		id := c.create(key, `{"PendingWindowInDays":7}`)
		assert.NotContains(c, c.get(key, id), "PendingWindowInDays")
		assert.Contains(c, c.Written(key, id), "PendingWindowInDays")
		c.run("UpdateResource", input{TypeName: key, Identifier: id, PatchDocument: `[{"op":"add","path":"/Enabled","value":true}]`})
		assert.NotContains(c, c.Written(key, id), "PendingWindowInDays")
		assert.Contains(c, c.get(key, `{"KeyId":"`+id+`"}`), `"Arn":"arn:aws:kms:us-east-1:111122223333:key/`+id)
	})
}

func TestIdentifiersAreBelievable(t *testing.T) {
	withClient(t, Config{}, func(c client) {
		assert.Regexp(c, `^vpc-[0-9a-f]{17}$`, c.create("AWS::EC2::VPC", `{}`))
		assert.Regexp(c, `/111122223333/queue-\w+\.fifo$`, c.create(queue, `{"FifoQueue":true}`))
		assert.Equal(c, "rtb|0.0.0.0/0", c.create("AWS::EC2::Route", `{"RouteTableId":"rtb","DestinationCidrBlock":"0.0.0.0/0"}`))
		assert.Equal(c, "arn:aws:sns:us-east-1:111122223333:t", c.create("AWS::SNS::Topic", `{"TopicName":"t"}`))
		assert.Equal(c, "bogus", c.create("AWS::SNS::Topic", `{"TopicArn":"bogus"}`), "as on AWS")
		for _, revision := range []string{"1", "2"} {
			assert.Equal(c, "arn:aws:ecs:us-east-1:111122223333:task-definition/web:"+revision, c.create("AWS::ECS::TaskDefinition", `{"Family":"web"}`))
		}
	})
}

// account is an SDK provider over a map. Its create is pending once.
type account struct {
	providers.Provider
	resources map[string]object
}

func (account) Prepare(context.Context, *providers.Request) (providers.Prepared, error) {
	return providers.Prepared{}, nil
}

func (a account) Create(_ context.Context, req *providers.Request) (providers.Result, error) {
	id := textAt(req.Desired, "Name")
	a.resources[id] = req.Desired
	return providers.Result{Identity: providers.Identity{PhysicalID: id}, Pending: !req.Resumed}, nil
}

func (a account) Update(_ context.Context, req *providers.Request) (providers.Result, error) {
	a.resources[req.Prior.PhysicalID] = req.Desired
	return providers.Result{}, nil
}

func (a account) Delete(_ context.Context, req *providers.Request) (providers.Result, error) {
	delete(a.resources, req.Prior.PhysicalID)
	return providers.Result{}, nil
}

func (a account) Read(_ context.Context, req *providers.Request) (providers.Observation, error) {
	props := a.resources[req.Prior.PhysicalID]
	if props == nil {
		return providers.Observation{}, failure(providers.NotFound, "gone")
	}
	return providers.Observation{Identity: providers.Identity{Attributes: object{"Arn": "arn"}}, Properties: props}, nil
}

func TestATypeWithAnSDKProviderLivesInTheAccount(t *testing.T) {
	widget, err := schema.Parse([]byte(`{"typeName":"Test::Shop::Widget","additionalProperties":false,
		"properties":{"Name":{"type":"string"},"Arn":{"type":"string"},"Size":{"type":"integer"},"New":{"type":"string"},
			"Rules":{"items":{"properties":{"Id":{"type":"string"},"New":{"type":"string"}}}}},
		"primaryIdentifier":["/properties/Name"],"readOnlyProperties":["/properties/Arn"],
		"handlers":{"create":{},"read":{},"update":{},"delete":{}}}`))
	require.NoError(t, err)
	sdk := account{resources: map[string]object{"direct": {"Name": "direct", "Size": "1"}}}
	cfg := Config{Schema: func(string) *schema.Type { return widget }, Provider: func(string) providers.Provider { return sdk }}
	withClient(t, cfg, func(c client) {
		c.coverage = func(string) *coverage.Type {
			return &coverage.Type{Handled: coverage.Tree{"Name": nil, "Size": nil, "Rules": {"Id": nil}}}
		}
		c.create(widget.Name, `{"Name":"w","New":"n","Rules":[{"Id":"a","New":"n"},{"Id":"b"}]}`)
		assert.JSONEq(c, `{"Name":"w","Rules":[{"Id":"a"},{"Id":"b"}]}`, encode(sdk.resources["w"]), "only the handled part")
		sdk.resources["w"] = object{"Name": "w", "Size": "2", "Rules": []any{object{"Id": "b"}, object{"Id": "a"}}}
		assert.JSONEq(c, `{"Name":"w","Arn":"arn","Size":2,"New":"n","Rules":[{"Id":"b"},{"Id":"a","New":"n"}]}`, c.get(widget.Name, "w"))
		delete(sdk.resources, "w")
		assert.Equal(c, "ResourceNotFoundException", c.get(widget.Name, "w"))

		c.run("UpdateResource", input{TypeName: widget.Name, Identifier: "direct",
			PatchDocument: `[{"op":"add","path":"/New","value":"n"},{"op":"replace","path":"/Size","value":3}]`})
		assert.JSONEq(c, `{"Name":"direct","Size":3}`, encode(sdk.resources["direct"]))
		assert.JSONEq(c, `{"Name":"direct","Arn":"arn","Size":3,"New":"n"}`, c.get(widget.Name, "direct"))
		assert.Equal(c, "SUCCESS", c.run("DeleteResource", input{TypeName: widget.Name, Identifier: "direct"})["OperationStatus"])
		assert.Empty(c, sdk.resources)
	})
}
