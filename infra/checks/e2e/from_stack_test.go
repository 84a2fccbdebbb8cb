package e2e

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	cfntypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/events"
	"updraft/infra/sandbox"
)

func TestAStackOfMotosCloudFormationMovesInAndSurvivesTheOldOne(t *testing.T) {
	t.Parallel()
	site := siteOnMoto(t)
	s, ctx := watchStack(site.stack(site.name)), t.Context()
	old, objects := cloudformation.NewFromConfig(s.cfg), s3.NewFromConfig(s.cfg)
	const retain = "DeletionPolicy: Retain"
	_, err := objects.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: &s.name})
	require.NoError(t, err)
	_, err = objects.PutObject(ctx, &s3.PutObjectInput{Bucket: &s.name, Key: new("child.yaml"), Body: strings.NewReader(resourcesOf(
		resourceLine("Inner", "AWS::SSM::Parameter", "Name: /"+s.name+"/inner, Type: String, Value: !Ref 'AWS::StackName' ", retain)))})
	require.NoError(t, err)
	shop := func(text string) string {
		return "Parameters: {Delay: {Type: Number, Default: 0}}\n" + resourcesOf(
			resourceLine("Jobs", "AWS::SQS::Queue", "QueueName: !Sub '${AWS::StackName}-jobs', DelaySeconds: !Ref Delay ", retain),
			resourceLine("Orders", "AWS::DynamoDB::Table", keyedTable, retain),
			resourceLine("Files", "AWS::S3::Bucket", "", retain),
			resourceLine("News", "AWS::SNS::Topic", "", retain),
			resourceLine("Setting", "AWS::SSM::Parameter", "Name: /"+s.name+"/setting, Type: String, Value: "+text, retain),
			resourceLine("Child", "AWS::CloudFormation::Stack", "TemplateURL: 'https://"+s.name+".s3.amazonaws.com/child.yaml'"),
		) + "Outputs: {Table: {Value: !Ref Orders }, Topic: {Value: !Ref News }}\n"
	}
	create := func(name, body string, parameters ...cfntypes.Parameter) {
		_, err := old.CreateStack(ctx, &cloudformation.CreateStackInput{StackName: &name, TemplateBody: &body, Parameters: parameters})
		require.NoError(t, err)
	}
	create(s.name+"-exposed", resourcesOf(ordersTable("Kept", retain), ordersTable("Lost")))
	assert.Contains(t, s.slip(events.Import, "FROM_STACK_NOT_RETAINED", "", "from-stack="+s.name+"-exposed"), "would delete Lost.")
	create(s.name, shop("one"), cfntypes.Parameter{ParameterKey: new("Delay"), ParameterValue: new("7")})
	s.slip(events.Deploy, "CLOUDFORMATION_STACK_EXISTS", shop("one"))

	imported := s.run(events.Import, "", "from-stack="+s.name).ok()
	assert.Empty(t, s.taken())
	assert.Empty(t, imported.Warnings)
	assert.Equal(t, []string{"Child", "Child/Inner", "Files", "Jobs", "News", "Orders", "Setting"}, s.state().Addresses())
	described, err := old.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.name})
	require.NoError(t, err)
	require.Len(t, described.Stacks[0].Outputs, 2)
	for _, output := range described.Stacks[0].Outputs {
		assert.Equal(t, *output.OutputValue, imported.Outputs[*output.OutputKey])
	}
	assert.Empty(t, s.diff(shop("one")).ok().actions())
	assert.Equal(t, plannedActions{"Setting": events.ActionUpdate}, s.deploy(shop("two")).ok().actions())

	_, err = old.DeleteStack(ctx, &cloudformation.DeleteStackInput{StackName: &s.name})
	require.NoError(t, err)
	_, err = old.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &s.name})
	require.ErrorContains(t, err, "does not exist")
	for _, row := range s.run(events.Drift, "").ok().Resources {
		assert.Equal(t, events.InSync, row.Drift, row.LogicalID)
	}
	assert.Equal(t, plannedActions{"Jobs": events.ActionUpdate}, s.deploy(withSettings(shop("two"), "parameters: {Delay: 8}")).ok().actions())
	assert.Equal(t, "8", s.nestedQueue(s.record("Jobs").PhysicalID)["DelaySeconds"])
}

// oldStack is a stack of a stand-in for CloudFormation, for what moto's cannot do: hide a NoEcho value, run a
// custom resource without Docker, list importers.
type oldStack struct {
	name, status, template    string
	parameters, tags, outputs map[string]string
	// resources has a type and a physical id, with a space between, for each logical id.
	resources         map[string]string
	nested, protected bool
	policy            string
	// rollback is the XML inside its RollbackConfiguration.
	rollback string
}

func (o *oldStack) id() string {
	return "arn:aws:cloudformation:us-east-1:000000000000:stack/" + o.name + "/0ld"
}

func xmlPairs(list, key, value string, pairs map[string]string) string {
	text := ""
	for k, v := range pairs {
		text += fmt.Sprintf("<member><%s>%s</%[1]s><%[3]s>%s</%[3]s></member>", key, k, value, html.EscapeString(v))
	}
	return "<" + list + ">" + text + "</" + list + ">"
}

func (o *oldStack) identity() string {
	return "<StackName>" + o.name + "</StackName><StackId>" + o.id() + "</StackId>"
}

func (o *oldStack) members() string {
	text := ""
	for id, resource := range o.resources {
		typeName, physicalID, _ := strings.Cut(resource, " ")
		text += fmt.Sprintf("<member>%s<LogicalResourceId>%s</LogicalResourceId><ResourceType>%s</ResourceType><PhysicalResourceId>%s</PhysicalResourceId></member>",
			o.identity(), id, typeName, physicalID)
	}
	return text
}

func (o *oldStack) answer(c *sandbox.Call) *sandbox.Response {
	switch c.Operation {
	case "GetTemplate":
		return c.Result("<TemplateBody>" + html.EscapeString(o.template) + "</TemplateBody>")
	case "GetStackPolicy":
		return c.Result("<StackPolicyBody>" + html.EscapeString(o.policy) + "</StackPolicyBody>")
	case "ListStackResources":
		return c.Result("<StackResourceSummaries>" + o.members() + "</StackResourceSummaries>")
	case "DescribeStackResources":
		return c.Result("<StackResources>" + o.members() + "</StackResources>")
	case "DescribeStacks":
		text := o.identity() + "<StackStatus>" + cmp.Or(o.status, "UPDATE_COMPLETE") + "</StackStatus>" + xmlPairs("Tags", "Key", "Value", o.tags) +
			xmlPairs("Parameters", "ParameterKey", "ParameterValue", o.parameters) + xmlPairs("Outputs", "OutputKey", "OutputValue", o.outputs)
		text += fmt.Sprintf("<EnableTerminationProtection>%t</EnableTerminationProtection>", o.protected)
		text += "<RollbackConfiguration>" + o.rollback + "</RollbackConfiguration>"
		if o.nested {
			text += "<RootId>Root</RootId>"
		}
		return c.Result("<Stacks><member>" + text + "</member></Stacks>")
	}
	return c.Fail(http.StatusBadRequest, "InvalidAction", "an import only reads")
}

// withOldStacks gives the account these stacks, and one called Consumer that imports the export shared.
func (s *site) withOldStacks(stacks ...*oldStack) (remove func()) {
	return s.Use(func(c *sandbox.Call, next sandbox.Handler) *sandbox.Response {
		if c.Service != "cloudformation" {
			return next(c)
		}
		form := c.Form()
		if form.Get("ExportName") == "shared" {
			return c.Result("<Imports><member>Consumer</member></Imports>")
		}
		for _, o := range stacks {
			if name := form.Get("StackName"); name == o.name || name == o.id() ||
				strings.Contains(o.members(), "<PhysicalResourceId>"+form.Get("PhysicalResourceId")+"<") {
				return o.answer(c)
			}
		}
		return next(c)
	})
}

func TestFromStackIsRefusedUntilNothingCanBeLost(t *testing.T) {
	s := newWatchedStack(t)
	s.handMade(iotThing, `{"ThingName": "lamp", "AttributePayload": {"Attributes": {"v": "a"}}}`)
	lamp := func(attributes ...string) string { return resourcesOf(thingLine("Lamp", "", "a", attributes...)) }
	child := &oldStack{name: "Root-Child-1", nested: true, template: lamp("DeletionPolicy: Delete"), resources: map[string]string{"Lamp": iotThing + " lamp"}}
	// The nested template is read from CloudFormation: the file is long gone.
	root := &oldStack{name: "Root", status: "UPDATE_IN_PROGRESS", resources: map[string]string{"Child": "AWS::CloudFormation::Stack " + child.id()},
		template: resourcesOf(resourceLine("Child", "AWS::CloudFormation::Stack", "TemplateURL: 's3://updraft/templates/gone.yaml'", "DeletionPolicy: Retain"))}
	s.withOldStacks(child, root)

	s.slip(events.Import, "FROM_STACK_NOT_FOUND", "", "from-stack=root")
	s.slip(events.Import, "FROM_STACK_NESTED", "", "from-stack="+child.name)
	s.slip(events.Import, "FROM_STACK_UNSETTLED", "", "from-stack=Root")
	root.status = ""
	assert.Regexp(t, "would delete Child/Lamp.*--retain-first", s.slip(events.Import, "FROM_STACK_NOT_RETAINED", "", "from-stack=Root"))
	assert.Empty(t, s.run(events.Import, "", "from-stack=Root").Notes, "nothing says yet that the old stack may go")
	single := withSettings(lamp(), "resources: {Lamp: lamp}")
	assert.Contains(t, s.slip(events.Import, "IMPORT_HELD_ELSEWHERE", single), "the CloudFormation stack Root-Child-1")

	child.template = lamp("DeletionPolicy: RetainExceptOnCreate")
	s.slip(events.Import, "FROM_STACK_MISMATCH", resourcesOf(queryLine("Other", "a")), "from-stack=Root")
	alone := s.run(events.Import, single).ok()
	alone.problem(alone.Warnings, "STILL_IN_CLOUDFORMATION")
	s.slip(events.Import, "STACK_EXISTS", "", "from-stack=Root")
	s.other("Second").slip(events.Import, "IMPORT_HELD_ELSEWHERE", "", "from-stack=Root")

	s.run(events.Forget, "").ok()
	assert.Equal(t, plannedActions{"Child": events.ActionImport, "Child/Lamp": events.ActionImport}, s.run(events.Import, "", "from-stack=Root").ok().actions())
	assert.Empty(t, s.run(events.Import, "", "from-stack=Root").ok().actions(), "a repeat is harmless")
	assert.Equal(t, []string{root.id(), child.id()}, []string{s.state().StackID, s.record("Child").PhysicalID})
}

func TestFromStackTakesParametersTagsExportsAndIDsThatAreNotOurs(t *testing.T) {
	s := newWatchedStack(t)
	const retain = "DeletionPolicy: Retain"
	shop := "Parameters: {Stage: {Type: String, Default: dev}, Password: {Type: String, NoEcho: true, Default: changeme}}\n" + resourcesOf(
		thingLine("Lamp", "!Sub '${AWS::StackName}-${Stage}'", "!Ref Password", retain),
		resourceLine("Files", "AWS::S3::Bucket", "", retain),
		resourceLine("Policy", "AWS::S3::BucketPolicy", "Bucket: !Ref Files , PolicyDocument: {Version: 2012-10-17, Statement: "+
			"[{Effect: Deny, Principal: '*', Action: 's3:DeleteObject', Resource: !Sub '${Files.Arn}/*'}]}", retain),
		resourceLine("Nightly", "AWS::Events::Rule", "ScheduleExpression: rate(1 day)", retain),
	) + "Outputs: {Lamp: {Value: !Ref Lamp, Export: {Name: shared}}}\n"
	maker := s.other("Legacy")
	maker.deploy(withSettings(shop, "parameters: {Stage: prod, Password: hunter22}", "tags: {team: web}")).ok()
	made := maker.state().Resources
	maker.run(events.Forget, "").ok()
	old := &oldStack{
		name: "Legacy", template: shop, parameters: map[string]string{"Stage": "prod", "Password": "****"}, tags: map[string]string{"team": "web"},
		resources: map[string]string{"Policy": "AWS::S3::BucketPolicy legacy-policy-1a2b3c"},
	}
	for _, id := range []string{"Lamp", "Files", "Nightly"} {
		old.resources[id] = fmt.Sprint(made[id].Type, " ", made[id].RefValue())
	}
	require.NotEqual(t, made["Nightly"].PhysicalID, made["Nightly"].Ref)
	deleteOld := s.withOldStacks(old)

	assert.Contains(t, s.slip(events.Import, "MISSING_PARAMETER", "", "from-stack=Legacy"), "-p Password=VALUE")
	imported := s.run(events.Import, "parameters: {Password: hunter22}", "from-stack=Legacy").ok()
	assert.Contains(t, imported.problem(imported.Warnings, "EXPORT_USED_IN_CLOUDFORMATION").Message, "Consumer")
	assert.NotContains(t, imported.Text(), "hunter22")
	for id, want := range made {
		got := s.record(id)
		assert.Equal(t, []any{want.PhysicalID, want.Ref, want.Properties}, []any{got.PhysicalID, got.Ref, got.Properties}, id)
	}
	assert.Equal(t, old.tags, s.state().Tags)

	deleteOld()
	assert.Empty(t, s.deploy(shop).ok().actions(), "AWS::StackName is still Legacy, and the parameters are kept")
	assert.Empty(t, s.taken())
	consumer := s.other("Consumer")
	consumer.deploy(importerOf("shared")).ok()
	assert.Contains(t, consumer.held("Reader"), "Legacy-prod")
	s.slip(events.Destroy, "EXPORT_IN_USE", "")
}

func TestFromStackTakesCustomResourcesWithoutCallingThem(t *testing.T) {
	plain, h := newCustomStack(t)
	s := watchStack(plain)
	s.handMade(iotThing, `{"ThingName": "lamp", "AttributePayload": {"Attributes": {"v": "a-query"}}}`)
	query := s.handMade(namedQuery, `{"Database": "shop", "QueryString": "one"}`)
	const retain = "DeletionPolicy: Retain"
	shop := func(first, second, text string) string {
		return resourcesOf(
			resourceLine("First", "Custom::Thing", "ServiceToken: '"+h.arn+"', Id: one, Value: "+first, retain),
			resourceLine("Second", "Custom::Thing", "ServiceToken: '"+h.arn+"', Id: two, From: !GetAtt First.Value , Value: "+second, retain),
			queryLine("Query", text, retain), thingLine("Lamp", "lamp", "!Sub '${First.Value}-${Query}'", retain),
		) + "Outputs: {Value: {Value: !GetAtt First.Value}}\n"
	}
	old := &oldStack{name: "Shop", template: shop("a", "x", "one"), outputs: map[string]string{"Value": "a"}, resources: map[string]string{
		"First": "Custom::Thing one", "Second": "Custom::Thing two", "Lamp": iotThing + " lamp", "Query": namedQuery + " " + query,
	}}
	s.withOldStacks(old)

	imported := s.run(events.Import, "", "from-stack=Shop").ok()
	assert.Equal(t, old.outputs, imported.Outputs)
	assert.Equal(t, "Second", imported.problem(imported.Warnings, "IMPORT_VALUE_UNKNOWN").LogicalID)
	same := s.deploy(old.template).ok()
	assert.Empty(t, same.actions())
	assert.Equal(t, old.outputs, same.Outputs)
	assert.Empty(t, h.requests())

	// Neither may be sent with a value missing or stale.
	assert.Contains(t, s.slip(events.Deploy, "UNRESOLVED_VALUE", shop("a", "y", "one")), "until a change to its properties sends it an Update")
	s.slip(events.Deploy, "UNRESOLVED_VALUE", shop("a", "x", "two"))

	assert.Equal(t, "b", s.deploy(shop("b", "y", "one")).ok().Outputs["Value"])
	requests := h.requests()
	require.Len(t, requests, 2)
	assert.Equal(t, []any{"one", old.id(), "b"}, []any{requests[0].PhysicalResourceID, requests[0].StackID, requests[1].ResourceProperties["From"]})
	assert.Contains(t, s.held("Lamp"), "b-"+query)
}

func TestFromStackTakesTheRollbackTriggers(t *testing.T) {
	const alarm = "arn:aws:cloudwatch:us-east-1:000000000000:alarm:errors"
	parallel(t)
	s := newSite(t, sandbox.Config{})
	s.withOldStacks(&oldStack{
		name: "Shop", template: "Resources: {Handle: {Type: AWS::CloudFormation::WaitConditionHandle, DeletionPolicy: Retain}}",
		resources: map[string]string{"Handle": "AWS::CloudFormation::WaitConditionHandle handle"},
		rollback:  "<MonitoringTimeInMinutes>5</MonitoringTimeInMinutes><RollbackTriggers><member><Arn>" + alarm + "</Arn></member></RollbackTriggers>",
	})
	shop := s.stack("Shop")
	assert.Contains(t, codesOf(shop.run(events.Import, "", "from-stack=Shop").ok().Notes), "PROTECTION_KEPT")
	assert.Equal(t, events.Gates{RollbackAlarms: []string{alarm}, Monitor: "5m0s"}, shop.state().Gates)
}
